import assert from "node:assert/strict";
import { BROWSER_ZONE, eventually } from "./harness.mjs";
import { EMPTY, frame, suite } from "./suite.mjs";

const speech = (ts, text, speaker = "Ingrid Olsen") => ({
  type: "transcript",
  ts,
  duration: 5,
  speaker,
  meeting: "Budget call",
  text,
});

const words = async (locator) => (await locator.innerText()).split(/\s+/).join(" ");

suite("Contexts", (test) => {
  test("are made from a task, a time range or recordings, and narrow every view", async ({
    page,
    server,
  }) => {
    await server.api("/add", [
      frame("2025-03-03T09:00:00Z", 600, "Notes", "Allotment", "The refunds of the garden club"),
    ]);
    async function make(name, source, fill) {
      await page.open("#/contexts");
      await page.button("New context").click();
      await page.field(source).check();
      await fill();
      await page.field("Name").fill(name);
      await page.accessible();
      await page.button("Create").click();
      await page.getByRole("heading", { name, level: 1 }).waitFor();
      await page.settled();
    }
    async function found(words) {
      await page.getByRole("navigation", { name: "Views" }).getByText("Search").click();
      await page.field("Words").fill(words);
      await page.keyboard.press("Enter");
      return page.getByRole("list", { name: "Results" }).innerText();
    }

    await make("Certificates", "A task", () =>
      page.field(/^Task/).fill("renew the staging certificate"),
    );
    const names = (await page.drawnNodes()).map(({ name }) => name);
    assert(
      names.includes("Staging certificate") && !names.includes("export.test.ts"),
      names.join(),
    );

    assert.match(await found("certificate"), /OPS-77/);
    await page.field("Words").fill("amount_usd");
    await page.keyboard.press("Enter");
    await page.sees("Nothing found");

    await make("The demo", "Recordings", () => page.field(/^Demo/).check());
    assert.doesNotMatch(await found("refunds"), /garden/);

    await make("That Monday", "A time range", async () => {
      await page.field("From").fill("2025-03-03T00:00");
      await page.field(/^To/).fill("2025-03-04T00:00");
    });
    assert.match(
      await found("refunds"),
      /^Allotment\s+The refunds of the garden club[^\n]*\s+Notes[^\n]*$/,
    );
    await page.link("Timeline").click();
    await page.sees("1 of 1");
    await page.settled();
    assert(await page.button("Later day").isDisabled());

    await page.button("Delete context").click();
    await page.button("Delete").click();
    await page.link(/^Certificates/).waitFor();
    assert.equal(await page.link(/^That Monday/).count(), 0);
    assert.equal((await server.api("/search?query=garden")).total, 1);
  });

  test("have eight files to preview, copy and download", async ({ page, server }) => {
    await page.open("#/contexts/session-1/files");
    const files = page.getByRole("navigation", { name: "Context files" }).getByRole("link");
    assert.equal(await files.count(), 8);
    await files.filter({ hasText: /^Research/ }).click();
    await page.region("Research").waitFor();
    const reply = await fetch(`${server.url}/contexts/file?preset=research&context=session-1`, {
      headers: { "X-Chronicle-Time-Zone": BROWSER_ZONE },
    });
    const { download_name, markdown } = await reply.json();
    assert.deepEqual(await page.download(page.button("Download")), {
      name: download_name,
      text: markdown,
    });
    await page.button("Copy").click();
    await page.copied(markdown);
    await page
      .link(/^frame \d+/)
      .first()
      .click();
    await page.dialog.getByRole("figure").waitFor();
  });

  test(
    "send a file to the model only when asked",
    async ({ page, sent }) => {
      await page.open("#/contexts/session-1/files");
      assert.equal(sent.length, 0);
      await page.getByRole("button", { name: /^Write with/ }).click();
      await page.sees("Written by gpt");
      await page.sees("Refunds come next");
    },
    { model: () => "## Summary\nRefunds come next [frame 3]." },
  );

  test("show meetings", async ({ page, server }) => {
    const said = {
      speaker: "Ingrid Olsen",
      meeting: "Budget call",
      text: "The audit moves to April",
    };
    await server.api("/add", {
      type: "transcript",
      ts: "2025-03-03T09:00:00Z",
      duration: 5,
      ...said,
    });
    await page.open("#/contexts/all/meetings");
    await page.link(/^Budget call/).click();
    await page.sees(said.text, page.region(said.meeting));
    await page.link(said.speaker).click();
    await page.getByRole("heading", { name: said.speaker }).waitFor();
  });

  test("scrub through a day by slider, lanes, events and play", async ({ page, server }) => {
    const at = (minute) => `2025-03-03T09:${minute}:00Z`;
    await server.api("/add", [
      ...["10", "20", "30", "40"].map((minute) =>
        frame(at(minute), 600, "Notes", `Page ${minute}`),
      ),
      { type: "event", ts: at("35"), kind: "clipboard", text: "a copied line" },
    ]);
    const shows = (title) => page.sees(title, page.getByRole("figure"));
    await page.open("#/contexts/all/timeline?day=2025-03-03");
    await shows("Page 10");
    await page.field("Frame").press("ArrowRight");
    await shows("Page 20");
    const lanes = page.locator(".tracks");
    await lanes.click({ position: { x: (await lanes.boundingBox()).width * 0.9, y: 10 } });
    await shows("Page 40");
    await page.getByRole("button", { name: /a copied line/ }).click();
    await shows("Page 30");
    await eventually(() => assert.match(decodeURIComponent(page.url()), /at=2025-03-03T09:35:00/));
    await page.reload();
    await shows("Page 30");
    await page.button("Play").click();
    await shows("Page 40");
    await eventually(() => assert.match(page.url(), /at=127/));
    await page.open("#/contexts/all/timeline?day=2025-03-03&at=125");
    await shows("Page 20");
  });

  test("delete a recording only after saying what goes", async ({ page, server }) => {
    await server.api("/contexts", { name: "Only the demo", sessions: [1] });
    await page.open("#/contexts/session-1/meetings");
    await page.button("Delete recording").click();
    await page.sees("123 frames", page.dialog);
    await page.sees("Only the demo", page.dialog);
    assert.equal((await server.api("/sessions")).total, 1);
    await page.button("Delete for good").click();
    await page.sees("The saved context was “Only the demo”");
    await page.button("Load the demo").waitFor();
    assert.deepEqual(await server.rows("MATCH (n) RETURN count(n)"), [[0]]);

    page.expectFailure(/404.*contexts/);
    await page.open("#/contexts/saved-1");
    await page.sees("This context is not in your history");
    assert.doesNotMatch(await words(page.getByRole("main")), /saved-1|chronicle/);
  });

  test(
    "of a range need a length, count only their own time, and are named on the browser's clock",
    async ({ page, server }) => {
      await server.api("/add", frame("2025-03-03T09:00:00+05:30", 7200, "Notes", "Allotment"));
      await page.open("#/contexts");
      await page.button("New context").click();
      await page.field("A time range").check();
      await page.field("From").fill("2025-03-03T09:30");
      await page.field(/^To/).fill("2025-03-03T09:30");
      await page.sees("The range must end later than it begins");
      assert(await page.button("Create").isDisabled());
      await page.field(/^To/).fill("2025-03-03T09:50");
      await page.button("Create").click();
      await page.getByRole("heading", { name: "2025-03-03 09:30 to 2025-03-03 09:50" }).waitFor();
      await page.link("Timeline").click();
      assert.equal(await words(page.getByRole("list", { name: "Time by app" })), "Notes 20m");
      await page.open("#/contexts/saved-1/timeline?at=2025-03-03T03:30:00Z");
      await page.sees("Allotment", page.getByRole("figure"));
    },
    EMPTY,
  );

  for (const [how, variables, query] of [
    ["without a token", {}, ""],
    ["with a token", { CHRONICLE_TOKEN: "a-token-for-this-test" }, "?token=a-token-for-this-test"],
  ])
    test(
      `are renamed, and give their name to downloads ${how}`,
      async ({ page, server }) => {
        await server.api("/contexts", { sessions: [1] });
        await page.open(`${query}#/contexts/saved-1/files?preset=coding`);
        await page.button("Rename context").click();
        await page.field(/^Name/).fill('Büro: "Q3/Q4"');
        await page.button("Rename").click();
        await page.getByRole("heading", { name: 'Büro: "Q3/Q4"', level: 1 }).waitFor();
        await page.settled();
        await eventually(async () =>
          assert.equal((await page.download(page.button("Download"))).name, "coding-büro-q3-q4.md"),
        );
        await page.button("Export").click();
        const { name, text } = await page.download(page.link(/^JSON/));
        assert.equal(name, "chronicle-büro-q3-q4.json");
        assert(JSON.parse(text).nodes.length > 0);
      },
      { variables },
    );

  test(
    "reach all the speech of a long frame, and days with only speech or events",
    async ({ page, server }) => {
      const during = (n) => new Date(Date.UTC(2025, 2, 3, 9, 0, 10 * n)).toISOString();
      await server.api("/add", [
        frame(during(0), 3600, "zoom.us", "Zoom Meeting"),
        ...Array.from({ length: 250 }, (_, n) => speech(during(n), `Remark ${n}.`)),
        speech("2025-03-05T09:00:00.400Z", "The audit moves to April"),
        speech("2025-03-05T09:01:00.400Z", "Then I book the room", "Tomas Okafor"),
        { type: "event", ts: "2025-03-07T09:00:00Z", kind: "clipboard", text: "a copied line" },
      ]);
      const list = page.getByRole("complementary", { name: "Events" });
      const current = list.locator("[aria-current=true]");
      const figure = page.getByRole("figure");
      await page.open("#/contexts/all/timeline?day=2025-03-03");
      await page.sees("Remark 0.", current);
      await page.button("Show later (150 more)").click();
      await list.getByRole("button", { name: /Remark 249\./ }).click();
      await page.sees("Remark 249.", current);
      await eventually(() =>
        assert.match(decodeURIComponent(page.url()), /at=2025-03-03T09:41:30/),
      );
      await page.reload();
      await page.sees("Remark 249.", current);
      await page.sees("Zoom Meeting", figure);

      await page.settled();
      await page.button("Later day").click();
      await page.sees("The audit moves to April", figure);
      await page.button("Next frame").click();
      await page.sees("Then I book the room", figure);
      await page.accessible();
      await page.button("Later day").click();
      await page.sees("a copied line", figure);

      // The address has no day, and its time is in whole seconds and in another zone.
      await page.open("#/contexts/all/timeline?at=2025-03-05T10:01:00+01:00");
      await page.sees("Then I book the room", figure);
      await page.sees("14:31:00 · 2 of 2");
      await page.open("#/?day=2025-03-05");
      await page.sees("2 lines of speech");
    },
    { ...EMPTY, firefox: true },
  );

  test("undo one edit for a double click, and redo it", async ({ page, server }) => {
    const people = async () =>
      (await server.rows("MATCH (p:person) RETURN p.name ORDER BY p.name")).flat().join();
    const have = (pattern) => eventually(async () => assert.match(await people(), pattern));
    await server.api("/graph/merge", { from: "person:nadia-petrova", into: "person:luis-ortega" });
    await page.open("#/contexts/all/graph?node=person:maya-chen");
    await page.button("Rename").click();
    await page.field(/^Name/).fill("M. Chen");
    await page.dialog.getByRole("button", { name: "Rename" }).click();
    await page.button("Undo").dblclick({ delay: 150 });
    await page.sees("Undone: Renamed Maya Chen to M. Chen.");
    await have(/Maya Chen/);
    await page.button("Redo").click();
    await have(/M\. Chen/);

    await page.button("Back to all entities").click();
    await page.button("Edits").click();
    const rows = page.dialog.getByRole("listitem");
    const lists = (text) =>
      eventually(async () => assert.equal(await words(page.dialog.getByRole("list")), text));
    const [renamed, merged] = [
      "Renamed Maya Chen to M. Chen",
      "Merged Nadia Petrova into Luis Ortega",
    ];
    await lists(`${renamed} Undo ${merged} Undo`);
    await rows.first().getByRole("button").dblclick({ delay: 150 });
    await lists(`${renamed} Undone Redo ${merged} Undo`);
    assert.match(await people(), /^Luis Ortega,Maya Chen,Sam Rivera$/);
    await rows.last().getByRole("button").click();
    await have(/Nadia Petrova/);
    await lists(`${renamed} Undone Redo ${merged} Undone Redo`);
    await page.accessible();
    await rows.last().getByRole("button").click();
    await lists(`${merged} Undo ${renamed} Undone Redo`);
    assert.doesNotMatch(await people(), /Nadia/);
  });
});
