// How long does each page take on a long history? Not a test: it prints a table.
//   CHRONICLE_BIN=target/release/chronicle node server/web/tests/measure.mjs HOME [PAGE]
// HOME is a scratch history, such as bench/import_speed.py keeps. The demo and two contexts are added.
import { resolve } from "node:path";
import { launch, overlaps, serve, visit } from "./harness.mjs";

const RUNS = 3;
const [, , home, only = ""] = process.argv;
const browser = await launch();
const server = await serve({ CHRONICLE_HOME: resolve(home), CHRONICLE_DISABLE_CAPTURE: "1" });
try {
  const hottest = async (label) =>
    (
      await server.rows(
        `MATCH (n:${label}) RETURN n.id, n.name, n.last ORDER BY n.secs DESC LIMIT 1`,
      )
    )[0];
  const [[app, , last], [, topic]] = [await hottest("app"), await hottest("topic")];
  const day = last.slice(0, 10);
  await server.api("/demo", {});
  const week = await server.api("/contexts", {
    since: new Date(Date.parse(last) - 7 * 86_400_000),
    until: last,
  });
  const task = await server.api("/contexts", { task: topic });
  const pages = {
    Home: `?day=${day}`,
    Record: "record",
    Contexts: "contexts",
    "Graph of all history": "contexts/all/graph",
    "Graph with the busiest app selected": `contexts/all/graph?node=${app}`,
    "Graph of a week": `contexts/${week.id}/graph`,
    "Graph of a task": `contexts/${task.id}/graph`,
    Timeline: `contexts/all/timeline?day=${day}`,
    "Search for a word in most frames": "contexts/all/search?q=bill",
    "Search for the main topic": `contexts/all/search?q=${topic}`,
    "File of all history": "contexts/all/files",
    "File of a week": `contexts/${week.id}/files`,
    Meetings: "contexts/all/meetings",
    Query: "query?q=MATCH (f:file)-[t:then]->(g) RETURN f, t, g LIMIT 25",
    Workflows: "workflows",
    Integrations: "integrations",
    Settings: "settings",
    Ask: "ask",
  };
  console.log(
    `${(await server.api("/status")).counts.frame} frames; median of ${RUNS} fresh loads`,
  );
  console.log("   ms   slowest request   page");
  const page = await visit(browser, server);
  for (const [name, address] of Object.entries(pages).filter(([name]) => name.includes(only))) {
    const runs = [];
    for (let run = 0; run < RUNS; run++) {
      await page.open(`#/${address}`);
      runs.push(
        await page.evaluate(() => ({
          ms: window.calmSince,
          request: Math.max(
            ...performance.getEntriesByType("resource").map(({ duration }) => duration),
          ),
        })),
      );
    }
    const { ms, request } = runs.sort((a, b) => a.ms - b.ms)[RUNS >> 1];
    const nodes = name.startsWith("Graph") ? await page.drawnNodes() : [];
    const drawn = nodes[0]
      ? `: ${nodes.length} nodes, ${overlaps(nodes)} overlaps, ${nodes[0].fontSize.toFixed(0)} px labels`
      : "";
    const errors = await page.getByRole("alert").allInnerTexts();
    console.log(
      `${ms.toFixed(0).padStart(5)} ${request.toFixed(0).padStart(17)}   ${name}${drawn}`,
      ...errors,
    );
  }
} finally {
  await browser.close();
  await server.stop();
}
