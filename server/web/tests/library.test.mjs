import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHRONICLE, eventually } from "./harness.mjs";
import { EMPTY, frame, suite } from "./suite.mjs";

const MINUTE = 60_000;
const at = (minutes) => new Date(Date.UTC(2025, 2, 3, 9) + minutes * MINUTE).toISOString();

function speech(minutes, speaker, text) {
  return { type: "transcript", ts: at(minutes), duration: 5, meeting: "Budget", speaker, text };
}

const tab = (page, name) =>
  page.getByRole("navigation", { name: "Views" }).getByRole("link", { name });
const heading = (page, name) => page.getByRole("heading", { level: 1, name }).waitFor();
const texts = (locator, expected) =>
  eventually(async () => assert.deepEqual(await locator.allTextContents(), expected));

/** Clicks a line, and checks that the viewer opens with that line marked. */
async function opensAt(page, line, within = page) {
  await within.getByRole("link", { name: line }).first().click();
  await page.sees(line, page.dialog.locator(".quoted, [aria-current]"));
  await page.keyboard.press("Escape");
  await page.dialog.waitFor({ state: "detached" });
}

suite("the library", (test) => {
  test(
    "leads to a project, its changes and commands, and its documents",
    async ({ page }) => {
      await page.open("#/library");
      await page.accessible();
      await page.field("Kind").selectOption("terminal");
      await page.field("Filter by name").fill("infr");
      await texts(page.locator(".shelf strong"), ["sam@laptop: ~/src/infra"]);
      await page.field("Filter by name").fill("");
      await page.field("Projects").check();
      await page.link(/^billing/).click();
      await heading(page, "billing");
      await page.sees("1h 50m", page.region("Time spent"));
      await page.getByRole("list", { name: "People" }).getByText("Maya Chen").waitFor();

      await tab(page, "Commands 3").click();
      const commands = page.region("Commands");
      await texts(commands.locator("header .badge"), ["Finished", "Passed", "Failed"]);
      await page.accessible();
      await opensAt(page, "Tests: 1 failed, 41 passed");

      await tab(page, "Changes 1").click();
      await page.accessible();
      await opensAt(page, "refunds still come out positive");
      await page.region("Changes").getByRole("link", { name: "export.ts — billing" }).click();
      await heading(page, "export.ts — billing");
      await page.accessible();

      await page.getByRole("list", { name: "Files" }).getByText("export.ts").click();
      await page.link("Show in graph").click();
      await page.link("Open its page").click();
      await page.sees("export.ts — billing", page.region("Documents"));
    },
    { firefox: true },
  );

  test(
    "shows what a person said and wrote, who named them, and their meetings",
    async ({ page }) => {
      await page.open("#/entity?id=person:maya-chen");
      const said = page.region("Said and wrote");
      await page.sees("their controller is", said);
      assert.doesNotMatch(await said.textContent(), /plain digits only/);
      await page.accessible();
      await opensAt(page, "Then we send them the sample on Thursday.");
      await tab(page, "Mentioned").click();
      await opensAt(page, "Maya Chen approved these changes");

      await page.getByRole("list", { name: "Meetings" }).getByText("Sprint review").click();
      await page.sees("20m", page.region("Time spent").getByRole("list"));
      await page.link(/^Sprint review Transcript/).click();
      await page.region("Text").getByRole("link", { name: "Luis Ortega" }).click();
      await page.sees("needs two approvals", said);
    },
    { firefox: true },
  );

  test(
    "pages through a whole document in reading order",
    async ({ page, server }) => {
      const lines = Array.from({ length: 70 }, (_, n) => `Point ${n} is settled.`);
      const speakers = ["Petrova, Nadia (Finance)", "Speaker B"];
      await server.api(
        "/add",
        lines.map((line, n) => speech(n, speakers[n % 2], line)),
      );
      await page.open("#/document?id=document:1");
      const shown = page.locator(".passages .lines a");
      await texts(shown, lines.slice(0, 30));
      await page.sees("1–30 of 70");
      await page.button("Next").click();
      await texts(shown, lines.slice(30, 60));
      await page.button("Last").click();
      await texts(shown, lines.slice(60));
      assert.equal(await page.link("Speaker B").count(), 0);
      await page.link(speakers[0]).first().click();
      await heading(page, "Nadia Petrova");
      await page.sees("1–30 of 35");

      await page.open("#/document?id=document:1&offset=900");
      await page.sees("The list ends before this page");
      await page.open("#/document?id=document:77");
      await page.sees("This document is not in your history");
      assert.doesNotMatch(await page.locator("main").textContent(), /document:77/);
    },
    EMPTY,
  );

  test(
    "splits time at the browser's midnight, and says what is estimated",
    async ({ page, server }) => {
      // Midnight in Kolkata is 18:30 UTC, when it is morning for the server.
      await server.api("/add", [
        frame("2025-03-03T18:20:00Z", 1800, "Code", "tides.py — harbour", "import math"),
      ]);
      await page.open("#/entity?id=project:harbour");
      const time = page.region("Time spent");
      await texts(time.getByRole("link"), ["4 Mar 202520m", "3 Mar 202510m"]);
      assert.doesNotMatch(await time.textContent(), /estimated/);

      const file = join(server.env.HOME, "zsh_history");
      writeFileSync(file, ": 1772442000:0;cargo test\n: 1772442060:0;git push\n");
      execFileSync(CHRONICLE, ["import", file], { env: server.env, stdio: "pipe" });
      await page.open("#/library");
      await page.link(/\(estimated\)/).click();
      await page.sees(/of which .* is estimated/, time);
      await tab(page, "Commands 2").click();
      await page.sees("From shell history");
      await page.sees("Outcome not seen");
      await page.open("#/contexts/all/graph?node=app:zsh");
      await page.sees(/of it estimated/);
    },
    EMPTY,
  );

  test(
    "says how much of the time has expired",
    async ({ page, server }) => {
      const edit = (ts, secs) => frame(ts, secs, "Code", "tides.py — harbour", "import math");
      const recent = edit(new Date(Date.now() - 10 * MINUTE).toISOString(), 120);
      await server.api("/add", [edit(at(0), 600)]);
      await server.api("/settings", { text_retention_days: 30 });
      await eventually(async () => {
        await server.api("/add", [recent]);
        assert.deepEqual(await server.rows("MATCH (f:frame) RETURN f.secs"), [[120]]);
      });
      await page.open("#/entity?id=project:harbour");
      await page.sees("12m", page.region("Time spent"));
      await page.sees("of which 10m has expired");
    },
    EMPTY,
  );

  test(
    "shows an edit as before and after, each on the screen that showed it",
    async ({ page, server }) => {
      const code = (line) =>
        `import math\ndef height(hour):\n    phase = hour / 12.4\n    ${line}\n    return level\nprint(height(3))`;
      const [before, after] = ["level = math.sin(phase)", "level = math.sin(phase) * 2.1"];
      await server.api("/add", [
        frame(at(0), 60, "Code", "tides.py — harbour", code(before)),
        frame(at(1), 60, "Code", "● tides.py — harbour", code(after)),
      ]);
      await page.open("#/entity?id=file:tides.py&show=edit");
      await page.accessible();
      for (const [side, line, id] of [
        ["del", before, 1],
        ["ins", after, 2],
      ]) {
        const link = page.locator(side).getByRole("link", { name: line, exact: true });
        assert.match(await link.getAttribute("href"), new RegExp(`frame=${id}&`));
        await opensAt(page, line, page.locator(side));
      }
    },
    EMPTY,
  );

  test(
    "gives a project only the commands that ran in its folder",
    async ({ page, server }) => {
      const screens = [
        ["web", "dev@box:~/src/web$ make docs\nwrote 4 pages\nall pages are valid"],
        ["website", "dev@box:~/src/web$ cd ../website\ndev@box:~/src/website$ make deploy\nsent"],
      ];
      let text = "";
      const frames = screens.map(([folder, more], n) => {
        text += `${more}\n`;
        const prompt = `dev@box:~/src/${folder}$`;
        return frame(at(n), 60, "XTerm", `dev@box: ~/src/${folder}`, text + prompt);
      });
      await server.api("/add", frames);
      await page.open("#/entity?id=project:website&show=command");
      await texts(page.locator(".typed"), ["make deploy"]);
      await page.open("#/entity?id=project:web&show=command");
      await texts(page.locator(".typed"), ["cd ../website", "make docs"]);
    },
    EMPTY,
  );

  test("keeps a renamed and merged person's words, under the old name and id", async ({
    page,
    server,
  }) => {
    await server.api("/graph/merge", { from: "person:nadia-petrova", into: "person:luis-ortega" });
    await server.api("/graph/rename", { id: "person:luis-ortega", name: "On call" });
    await page.open("#/library?show=person&name=petro");
    await texts(page.locator(".shelf strong"), ["On call"]);
    await page.open("#/entity?id=person:nadia-petrova");
    await heading(page, "On call");
    await page.sees("Also known as Nadia Petrova, Luis Ortega");
    await page.sees("the staging certificate expires tonight");
    await page.sees("needs two approvals");
  });

  test("has a page for every kind of entity", async ({ page, server }) => {
    const query = `MATCH (n)-[:seen_in|captured]->() WITH labels(n)[0] AS label, min(n.id) AS id
      RETURN id`;
    const ids = (await server.rows(query)).flat();
    assert(ids.length >= 15, `${ids}`);
    await page.open("#/library");
    for (const id of ids) {
      await page.evaluate((id) => location.assign(`#/entity?id=${encodeURIComponent(id)}`), id);
      await page
        .locator(`.tabs a[href*="${encodeURIComponent(id)}"]`)
        .first()
        .waitFor();
      await page
        .region("Documents")
        .or(page.region("Said and wrote"))
        .getByRole("link")
        .first()
        .waitFor();
      await page.settled();
      assert.equal(await page.getByRole("alert").count(), 0, id);
      assert(!(await page.locator("main").textContent()).includes(id), id);
    }
  });
});
