import assert from "node:assert/strict";
import { EMPTY, frame, HAS_DESKTOP, suite } from "./suite.mjs";

const MARKUP = "<b id=made>bold</b><img id=made src=/made>";
const MARKDOWN = "![picture](/made) [link](/made) <https://made.example>";

async function staysText(page) {
  await page.settled();
  assert.equal(
    await page
      .locator("#made, [src*=made]:not([src^=data]), [href*=made]:not([href^='#/'])")
      .count(),
    0,
    page.url(),
  );
  assert((await page.locator("main").innerText()).includes("<b id=made>bold</b>"), page.url());
}

suite("markup", (test) => {
  test(
    "in titles, screen text, names and model replies stays text on every page",
    async ({ page, server }) => {
      const text = `ledger ${MARKUP}\n${MARKDOWN}`;
      const ago = (days, minutes) =>
        new Date(Date.now() - days * 86_400_000 - minutes * 60_000).toISOString();
      const job = (days) =>
        [MARKUP, "Mail", "Notes"].map((app, step) =>
          frame(ago(days, 3 - step), 60, app, `${MARKUP} ${app}`, text),
        );
      await server.api("/add", [
        ...[2, 1, 0].flatMap(job),
        { type: "event", ts: ago(0, 1), kind: "clipboard", text },
        { type: "transcript", ts: ago(0, 1), duration: 5, speaker: MARKUP, meeting: MARKUP, text },
      ]);
      await server.api("/graph/rename", { id: "app:mail", name: MARKUP });
      await server.api("/contexts", { name: MARKUP, since: "7 days ago" });
      await server.api("/settings", { excluded_titles: [`${MARKUP}!`] });
      await server.api("/pause", {});
      if (HAS_DESKTOP) await server.api("/sessions", { label: MARKUP });

      const views = [
        "graph",
        "graph?node=app:mail",
        "timeline",
        "search?q=ledger",
        "files",
        "meetings",
      ];
      const addresses = [
        ...[
          "",
          "?frame=1",
          "?utterance=1",
          "search?q=ledger",
          "pack?task=ledger",
          "library",
          "document?id=document:1",
          "entity?id=app:mail",
          "contexts",
          "workflows",
          "settings/privacy",
          "query?q=MATCH+(f:frame)+RETURN+f,f.text",
        ],
        ...(HAS_DESKTOP ? ["record"] : []),
        ...views.map((view) => `contexts/all/${view}`),
      ];
      for (const address of addresses) {
        await page.open(`#/${address}`);
        await staysText(page);
      }

      await page.open("#/contexts/all/files");
      await page.getByRole("button", { name: /^Write with/ }).click();
      await page.sees("The model says");
      await staysText(page);
      await page.open("#/ask");
      await page.button("What was I working on?").click();
      await page.sees("The model says");
      await staysText(page);
    },
    {
      ...EMPTY,
      desktop: HAS_DESKTOP,
      model: (request) =>
        `The model says [${request.match(/frame \d+/g).at(-1)}] ${MARKUP} ${MARKDOWN}\n\n<div id=made>\n\n| a |\n|-|\n| ${MARKUP} |`,
    },
  );

  test("could not get in even through a bug, because of the policy", async ({ page, server }) => {
    const policy = (await fetch(server.url)).headers.get("content-security-policy");
    assert.match(policy, /^default-src 'none'/);
    assert.doesNotMatch(policy, /unsafe|\*|http/);
    await page.open("");
    page.expectFailure(/Trusted/);
    await assert.rejects(
      page.evaluate((markup) => document.body.insertAdjacentHTML("beforeend", markup), MARKUP),
      /TrustedHTML/,
    );
    const licences = await (await fetch(`${server.url}/assets/licenses.txt`)).text();
    for (const name of [
      "preact",
      "cytoscape",
      "chart.js",
      "@codemirror/view",
      "@fontsource-variable/inter",
    ]) {
      assert(licences.includes(`\n${name} `), name);
    }
  });
});
