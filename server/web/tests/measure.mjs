// How long does each page take on a long history? Not a test: it prints a table. Needs Linux.
//   CHRONICLE_BIN=target/release/chronicle node server/web/tests/measure.mjs HOME [PAGE]
// HOME is a scratch history, such as bench/year/year.py keeps. The demo and some contexts are added.
import { readFileSync } from "node:fs";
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
  const [[person], [project]] = [await hottest("person"), await hottest("project")];
  const [[longest]] = await server.rows(
    "MATCH (d:document) RETURN d.id ORDER BY COUNT { (d)-[:has_passage]->() } DESC LIMIT 1",
  );
  const day = last.slice(0, 10);
  await server.api("/demo", {});
  const ranges = {};
  for (const [name, days] of Object.entries({ week: 7, month: 30, quarter: 91, year: 365 })) {
    const since = new Date(Date.parse(last) - days * 86_400_000);
    const { id } = await server.api("/contexts", { since, until: last });
    ranges[`Graph of a ${name}`] = `contexts/${id}/graph`;
    ranges[`File of a ${name}`] = `contexts/${id}/files`;
  }
  const task = await server.api("/contexts", { task: topic });
  const pages = {
    Home: `?day=${day}`,
    Search: "search?q=bill",
    "Search for the commonest word": "search?q=the",
    "Search for it in the last week": "search?q=the&when=week",
    "Search for it in one app": "search?q=the&app=slack",
    Library: "library",
    "Longest document": `document?id=${longest}`,
    "Busiest person": `entity?id=${person}`,
    "Busiest project": `entity?id=${project}`,
    "Busiest app": `entity?id=${app}`,
    Pack: `pack?task=${topic}`,
    Record: "record",
    Contexts: "contexts",
    "Graph of all history": "contexts/all/graph",
    "Graph with the busiest app selected": `contexts/all/graph?node=${app}`,
    "Graph of a task": `contexts/${task.id}/graph`,
    Timeline: `contexts/all/timeline?day=${day}`,
    "Search for the main topic": `search?q=${topic}`,
    "File of all history": "contexts/all/files",
    ...ranges,
    Meetings: "contexts/all/meetings",
    Query: "query?q=MATCH (f:file)-[t:then]->(g) RETURN f, t, g LIMIT 25",
    Workflows: "workflows",
    Integrations: "integrations",
    Settings: "settings",
    Ask: "ask",
    Agents: "agents",
  };
  console.log(
    `${(await server.api("/status")).counts.frame} frames; median of ${RUNS} fresh loads`,
  );
  console.log("wall ms  browser CPU  server CPU   page");
  const [page, system] = [await visit(browser, server), await browser.newBrowserCDPSession()];
  async function used() {
    const { processInfo } = await system.send("SystemInfo.getProcessInfo");
    const ticks = readFileSync(`/proc/${server.pid}/stat`, "utf8").split(") ")[1].split(" ");
    return {
      browser: new Map(processInfo.map(({ id, cpuTime }) => [id, cpuTime * 1000])),
      server: (Number(ticks[11]) + Number(ticks[12])) * 10,
    };
  }
  for (const [name, address] of Object.entries(pages).filter(([name]) => name.includes(only))) {
    const runs = [];
    for (let run = 0; run < RUNS; run++) {
      await page.goto("about:blank");
      const before = await used();
      await page.goto(`${server.url}/#/${address}`);
      await page.settled();
      const after = await used();
      runs.push([
        await page.evaluate(() => performance.now()),
        [...after.browser].reduce((sum, [id, ms]) => sum + ms - (before.browser.get(id) ?? 0), 0),
        after.server - before.server,
      ]);
    }
    const median = (column) => runs.map((run) => run[column]).sort((a, b) => a - b)[RUNS >> 1];
    const figures = [7, 13, 12].map((width, column) => median(column).toFixed(0).padStart(width));
    const nodes = name.startsWith("Graph") ? await page.drawnNodes() : [];
    const drawn = nodes[0]
      ? `: ${nodes.length} nodes, ${overlaps(nodes)} overlaps, ${nodes[0].fontSize.toFixed(0)} px labels`
      : "";
    const errors = await page.getByRole("alert").allInnerTexts();
    console.log(`${figures.join("")}   ${name}${drawn}`, ...errors);
  }
} finally {
  await browser.close();
  await server.stop();
}
