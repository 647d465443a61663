import assert from "node:assert/strict";
import { eventually } from "./harness.mjs";
import { frame, suite } from "./suite.mjs";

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
      await page.link("Search").click();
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
    const { filename, markdown } = await server.api(
      "/contexts/file?preset=research&context=session-1",
    );
    assert.deepEqual(await page.download(page.button("Download")), {
      name: filename,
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
    await eventually(() => assert.match(page.url(), /at=126/));
    await page.reload();
    await shows("Page 30");
    await page.button("Play").click();
    await shows("Page 40");
  });

  test("delete a recording only after saying what goes", async ({ page, server }) => {
    await page.open("#/contexts/session-1/meetings");
    await page.button("Delete recording").click();
    await page.sees("123 frames", page.dialog);
    assert.equal((await server.api("/sessions")).total, 1);
    await page.button("Delete for good").click();
    await page.button("Load the demo").waitFor();
    assert.deepEqual(await server.rows("MATCH (n) RETURN count(n)"), [[0]]);
  });
});
