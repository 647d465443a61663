import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { CHRONICLE, eventually } from "./harness.mjs";
import { EMPTY, frame, HAS_DESKTOP, suite } from "./suite.mjs";

const results = (page) => page.getByRole("list", { name: "Results" });
const hits = (page) => results(page).locator("a.item");
const lists = (page, expected) =>
  eventually(async () =>
    assert.deepEqual((await hits(page).locator("strong").allInnerTexts()).sort(), expected),
  );
const minute = (n) => new Date(Date.UTC(2025, 2, 3, 0, n)).toISOString();
const said = (ts, speaker, text) => ({
  type: "transcript",
  ts,
  duration: 5,
  meeting: "Budget call",
  speaker,
  text,
});

/** Fails unless the element is wholly inside the part of `box` that is scrolled into view. */
const inView = (element, box) =>
  eventually(async () => {
    const [inner, outer] = [await element.boundingBox(), await box.boundingBox()];
    assert(inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height);
  });

suite("Search", (test) => {
  test("marks words, other forms and partial matches, and lists similar hits", async ({
    page,
    server,
  }) => {
    await page.open('#/contexts/session-1/search?q="two decimals" AMOUNT_USD');
    const marked = new Set(await page.locator("mark").allInnerTexts());
    assert.deepEqual([...marked].sort(), ["amount_usd", "two decimals"]);
    await page.field("Words").fill("C++ (nowhere");
    await page.button("Search").click();
    await page.sees("Nothing found");

    const stuck = (n) => frame(minute(n), 60, "Notes", "Building", "Both turbines are stuck");
    await server.api("/add", [10, 11, 12].map(stuck));
    await page.open("#/contexts/session-1/search?q=turbine zeppelin");
    await page.link("Search all history").click();
    await page.sees("Partial match, without zeppelin");
    assert.deepEqual(await page.locator("mark").allInnerTexts(), ["turbines"]);
    await page.link("2 more like it").click();
    await page.sees("3 results alike");
    await page.link("Back to all results").click();
    await page.sees("1 result, best first");
  });

  test(
    "filters by the browser's days, by app and by kind, and keeps them in the address",
    async ({ page, server }) => {
      await server.api("/add", [
        // These two are on one day for the server and in UTC, and on two for the browser.
        frame("2025-03-03T23:50:00+05:30", 60, "Notes", "Evening", "Order the quince"),
        frame("2025-03-04T00:10:00+05:30", 60, "Slack", "Night", "Who wants a quince tart"),
        frame(new Date().toISOString(), 1, "Code", "fruit.py", "ripen(quince)"),
        said("2025-03-05T09:00:00Z", "Ingrid Olsen", "A quince is no pear"),
        { type: "event", ts: "2025-03-06T09:00:00Z", kind: "clipboard", text: "quince jelly" },
      ]);
      await server.api("/memories", { text: "Peel the quince first" });
      const all = ["Copied text", "Evening", "Memory", "Night", "Said in Budget call", "fruit.py"];
      await page.open("#/search?q=quince");
      await lists(page, all);
      await page.accessible();
      for (const [kind, title] of [
        ["Speech", "Said in Budget call"],
        ["Copied text", "Copied text"],
        ["Memories", "Memory"],
        ["Screens: chat", "Night"],
      ]) {
        await page.field("Kind").selectOption({ label: kind });
        await lists(page, [title]);
      }
      await page.button("Clear filters").click();
      await page.field("Time").selectOption("Last 7 days");
      await lists(page, ["Memory", "fruit.py"]);
      await page.field("Time").selectOption("Choose days…");
      await page.field("First day").fill("2025-03-04");
      await page.field("Last day").fill("2025-03-04");
      await lists(page, ["Night"]);
      await page.reload();
      await lists(page, ["Night"]);
      await page.field("First day").fill("2025-03-05");
      await page.sees("The first day is later than the last day.");
      await page.field("First day").fill("2025-03-03");
      await page.field("App").fill("notes");
      await page.keyboard.press("Enter");
      await lists(page, ["Evening"]);
      await page.field("Kind").selectOption("Speech");
      await page.link("Search without filters").click();
      await lists(page, all);
    },
    { ...EMPTY, firefox: true },
  );

  test(
    "says when it read only the best, and a filter finds what ranked too low",
    async ({ page, server }) => {
      const copy = (n) => ({ type: "event", ts: minute(n), kind: "typed", text: `quince ${n}` });
      const filler = Array.from({ length: 300 }, (_, n) => `word${n}`).join(" ");
      await server.api("/add", [
        ...Array.from({ length: 1010 }, (_, n) => copy(n)),
        said("2025-02-01T09:00:00Z", "Ingrid Olsen", `quince ${filler}`),
      ]);
      const { rows } = await server.api("/queries/search_in_scope", {
        params: { query: "quince" },
      });
      assert(rows.length > 0 && rows.every(([type]) => type === "event"));

      await page.open("#/search?q=quince");
      await page.sees("only the best of it was read");
      const first = await hits(page).allInnerTexts();
      await page.button("Next").click();
      await page.sees("26–50 of");
      const both = new Set([...first, ...(await hits(page).allInnerTexts())]);
      assert.equal(both.size, 50);
      for (const filter of ["kind=utterance", "to=2025-02-02"]) {
        await page.open(`#/search?q=quince&${filter}`);
        await lists(page, ["Said in Budget call"]);
        await page.sees("1 result, best first");
        assert.equal(await page.getByText("only the best").count(), 0);
      }
    },
    EMPTY,
  );

  test("offers people, projects and documents, within the filters", async ({ page, server }) => {
    const offered = (group) => page.getByRole("navigation", { name: group }).getByRole("link");
    const leads = async (group, address) =>
      assert.match(await offered(group).first().getAttribute("href"), address);
    await page.open("#/search?q=maya");
    await leads("People", /^#\/entity\?id=person%3Amaya-chen$/);
    await leads("Documents", /^#\/document\?id=document%3A\d+$/);
    await page.open("#/search?q=billing");
    await leads("Projects", /^#\/entity\?id=project%3Abilling$/);
    for (const filter of ["kind=terminal", "app=code", "to=2020-01-01"]) {
      await page.open(`#/search?q=maya&${filter}`);
      assert.equal(await offered(/People|Documents/).count(), 0, filter);
    }
    await server.api("/graph/rename", { id: "person:maya-chen", name: "Boss" });
    await page.open("#/search?q=Maya+Chen");
    assert.equal(await offered("People").first().innerText(), "Boss");
    await page.open("#/search?q=billing");
    assert.doesNotMatch(await hits(page).allInnerTexts().then(String), /Switch of/);
  });

  test(
    "shows small thumbnails of an encrypted history, only to those who may see screenshots",
    async ({ page, server }) => {
      await server.api("/encryption/on", {});
      await server.api("/sessions", {});
      await eventually(async () => assert((await server.api("/search?query=ledger")).total > 0));
      await server.api("/sessions/stop", {});
      await server.api("/add", [frame(minute(0), 60, "Notes", "Old ledger", "No picture")]);
      await page.open(`?token=${server.env.CHRONICLE_TOKEN}#/search?q=ledger&kind=frame`);
      const picture = hits(page).filter({ hasText: "Quarterly" }).locator("img").first();
      await eventually(async () =>
        assert.deepEqual(
          await picture.evaluate((image) => [image.naturalWidth, image.naturalHeight]),
          [320, 200],
        ),
      );
      assert.equal(await hits(page).filter({ hasText: "Old ledger" }).locator("img").count(), 0);

      const [[id]] = await server.rows("MATCH (f:frame) WHERE f.image IS NOT NULL RETURN f.id");
      await server.api("/profiles/reader", {});
      const { token } = await server.api("/profiles/reader/token", {});
      const headers = { Authorization: `Bearer ${token}`, Connection: "close" };
      const ask = () => fetch(`${server.url}/frames/${id}/thumbnail`, { headers });
      assert.equal((await ask()).status, 403);
      await server.api("/profiles/reader", { allow: ["screenshots"] });
      const reply = await ask();
      assert.equal(reply.headers.get("cache-control"), "no-store");
      assert.equal((await reply.json()).image.media_type, "image/webp");
      await eventually(async () => {
        const [last] = (await server.api("/access")).rows;
        assert.deepEqual([last.frames, last.screenshot], [[id], true]);
      });
      await server.api("/profiles/reader", { apps: ["Notes"] });
      assert.equal((await ask()).status, 404);
    },
    {
      variables: {
        CHRONICLE_DEMO: "0",
        CHRONICLE_KEY_FILE: "history.key",
        CHRONICLE_TOKEN: "made-up-for-this-test",
      },
      desktop: true,
      skip: !HAS_DESKTOP && "the test desktop is X11",
    },
  );
});

suite("The viewer", (test) => {
  const rows = Array.from({ length: 200 }, (_, n) => `Row ${n} of the orchard's accounts`);
  const passage = "The quince harvest was weighed on\nTuesday, and came to forty crates\nin all.";
  const text = [...rows.slice(0, 150), passage, ...rows.slice(150)].join("\n");
  const accounts = frame("2025-03-03T20:00:00.250Z", 60, "Notes", "Accounts", text);
  const quoted = (page) => page.dialog.locator("mark.quoted");

  test(
    "opens a frame at its match, stays in the context, and leaves no dead step",
    async ({ page, server }) => {
      await server.api("/add", [accounts, frame("2025-03-03T20:02:00Z", 60, "Notes", "Later")]);
      const { id } = await server.api("/contexts", { name: "March", since: "2025-03-01" });
      await page.open(`#/contexts/${id}/search`);
      await page.field("Words").fill("quince");
      await page.keyboard.press("Enter");
      await hits(page).click();
      assert.equal(await quoted(page).innerText(), "The quince harvest was weighed on");
      await inView(quoted(page), page.dialog.locator("pre"));
      await page.accessible();
      assert.match(await page.link("Open document").getAttribute("href"), /^#\/document\?id=/);
      assert.equal(
        decodeURIComponent(await page.link("Show in timeline").getAttribute("href")),
        `#/contexts/${id}/timeline?day=2025-03-04&at=${accounts.ts}`,
      );
      await page.button("Next frame").click();
      await page.sees("Later", page.dialog);
      await page.reload();
      await page.button("Close").click();
      await page.dialog.waitFor({ state: "detached" });
      await page.goBack();
      await page.sees("Search this context");

      await page.open("#/search?frame=99");
      await page.sees("This frame is not in your history", page.dialog);
      await page.keyboard.press("Escape");
      await page.dialog.waitFor({ state: "detached" });
      assert.match(page.url(), /#\/search$/);
    },
    { ...EMPTY, firefox: true },
  );

  test(
    "finds a quote that was rewrapped, cut or misread, and says when it is not there",
    async ({ page, server }) => {
      await server.api("/add", [accounts]);
      const open = (line) => page.open(`#/search?${new URLSearchParams({ frame: 1, line })}`);
      for (const line of [
        passage.replaceAll("\n", " "),
        "…he QUINCE harvest was weighed on Tuesday, and came to forty crates in a…",
        "Ingrid Olsen: The quince harvest was … came to forty crates in all.",
        "The quince harvest was weighed on Tuesdav, and carne to forty crates in all.",
      ]) {
        await open(line);
        assert.equal(await quoted(page).innerText(), passage, line);
        await inView(quoted(page), page.dialog.locator("pre"));
      }
      const runs = "$ make\nmake: ok\n$ make\nmake: *** Error 1";
      await server.api("/add", [frame("2025-01-01T09:00:00Z", 5, "xterm", "build", runs)]);
      await page.open("#/search?frame=2&line=make");
      const before = await quoted(page).evaluate((mark) => mark.previousSibling.textContent);
      assert.equal(before, "$ make\nmake: ok\n$ ");
      await open("The plum harvest failed altogether");
      await page.sees("The quoted words are not in this frame’s text.");
      assert.equal(await quoted(page).count(), 0);
    },
    EMPTY,
  );

  test(
    "says that the length of an imported command is an estimate",
    async ({ page, server }) => {
      const file = join(server.env.HOME, "zsh_history");
      writeFileSync(file, ": 1772442000:0;cargo test\n: 1772442060:0;git push\n");
      execFileSync(CHRONICLE, ["import", file], { env: server.env, stdio: "pipe" });
      await page.open("#/search?q=cargo");
      await hits(page).first().click();
      await page.sees(/about \w+ \(estimated from shell history\)/, page.dialog);
    },
    EMPTY,
  );

  test(
    "opens speech in its conversation, an event with its screen, and a memory",
    async ({ page, server }) => {
      const turn = (n) =>
        said(minute(n), "Ingrid Olsen", n === 30 ? "The quince is ripe" : `Point ${n} is next`);
      await server.api("/add", [
        ...Array.from({ length: 60 }, (_, n) => turn(n)),
        accounts,
        { type: "event", ts: "2025-03-03T20:00:30Z", kind: "clipboard", text: "quince jelly" },
      ]);
      await server.api("/memories", { text: "Peel the quince first" });
      await page.open("#/search?q=quince");
      await page.link(/^Said in Budget call/).click();
      const conversation = page.region("Conversation");
      const current = conversation.locator("[aria-current]");
      assert.match(await current.innerText(), /6:00\s+Ingrid Olsen The quince is ripe/);
      await inView(current, conversation);
      await page.accessible();
      await page.button("Show earlier speech (10 more)").click();
      await page.sees("Point 0 is next", conversation);
      await page.button("Show later speech (9 more)").click();
      await page.sees("Point 59 is next", conversation);
      await page.link("Open transcript").waitFor();
      await page.button("Close").click();

      await page.link(/^Copied text/).click();
      await page.sees("quince jelly", page.dialog);
      await page.button("Screen at the time").click();
      await page.sees("Accounts", page.getByRole("figure"));
      await page.button("Close").click();

      await page.link(/^Memory/).click();
      await page.sees("Peel the quince first", page.dialog);
    },
    EMPTY,
  );
});

it("locates any stretch of a text, however it is wrapped, cut and prefixed", async () => {
  const entryPoints = [fileURLToPath(new URL("../src/lib/locate.ts", import.meta.url))];
  const [code] = buildSync({ entryPoints, format: "esm", write: false }).outputFiles;
  const { locate } = await import(`data:text/javascript,${encodeURIComponent(code.text)}`);
  let seed = 20;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const alphabet = [..."abcdefghijklmnopqrstuvwxyzÉİß中文𠮷07"];
  const word = () =>
    Array.from({ length: 4 + below(5) }, () => alphabet[below(alphabet.length)]).join("");
  for (let round = 0; round < 300; round++) {
    const words = Array.from({ length: 200 }, word);
    const spaced = words.map((it) => it + [" ", "\n", ", ", "  "][below(4)]);
    const first = below(180);
    const taken = words.slice(first, first + 16);
    if (round % 2) taken.splice(6, 4, "…");
    const [start, end] = locate(spaced.join(""), (round % 3 ? "" : "Ann: ") + taken.join(" "));
    const offset = (index) => spaced.slice(0, index).join("").length;
    assert(offset(first - 1) <= start || first === 0, `round ${round} starts early`);
    assert(start <= offset(first) && offset(first + 15) < end && end <= offset(first + 17));
  }
});
