import assert from "node:assert/strict";
import { eventually } from "./harness.mjs";
import { EMPTY, HAS_DESKTOP, suite } from "./suite.mjs";

const DESKTOP = { ...EMPTY, desktop: true, skip: !HAS_DESKTOP && "the test desktop is X11" };

suite("Record", (test) => {
  test(
    "gives the fix for what cannot be captured, and refuses a bad duration",
    async ({ page, server }) => {
      await page.open("#/record");
      await page.sees("Fix:", page.region("What this machine can capture"));
      page.expectFailure(/400.*sessions/);
      await page.field("Other").check();
      await page.field("Other duration").fill("soon");
      await page.button("Start recording").click();
      await page.sees("soon", page.getByRole("alert"));
      assert.equal((await server.api("/sessions")).total, 0);
    },
    EMPTY,
  );

  test(
    "records a real desktop, and the timeline shows its screenshot",
    async ({ page }) => {
      await page.open("#/record");
      await page.field("Label").fill("Closing the books");
      await page.field("A demonstration").check();
      await page.button("Start recording").click();
      await page.sees("of 30m");
      await page.sees("Last seen: Quarterly ledger", page.region("Closing the books"));
      await page.accessible();
      await page.button("Stop recording").click();
      await page.link("Capture is off").waitFor();
      await page.link("Timeline").click();
      await page.field("Frame").press("End");
      const picture = page.getByRole("img", { name: /^Screenshot of frame/ });
      await eventually(async () =>
        assert((await picture.evaluate((image) => image.naturalWidth)) > 300),
      );
      await page.field("Text").check();
      await page.sees("Quarterly ledger", page.getByRole("figure"));
    },
    DESKTOP,
  );

  test("offers no pause while capture is off, but ends one that was begun elsewhere", async ({
    page,
    server,
  }) => {
    await page.open("");
    await page.sees("Capture is off", page.region("Capture"));
    assert.equal(await page.button("Pause").count(), 0);
    await server.api("/pause", {});
    await page.button("Resume").click();
    await page.sees("Capture is off", page.region("Capture"));
  });

  test(
    "says when a timed recording has ended, and leads to it",
    async ({ page }) => {
      await page.open("#/record");
      await page.field("Label").fill("Short");
      await page.field("Other").check();
      await page.field("Other duration").fill("3s");
      await page.button("Start recording").click();
      await page.sees(
        /^Short ended at .*, after 3s, with \d+ frames?\.$/,
        page.getByRole("status"),
      );
      await page.accessible();
      await page.link("Open it").click();
      await page.getByRole("heading", { name: "Short", level: 1 }).waitFor();
    },
    { ...DESKTOP, firefox: true },
  );

  test(
    "is not paused after Resume, and not recording once the server has died",
    async ({ page, server }) => {
      await server.api("/sessions", { label: "Long" });
      await page.open("#/record");
      await page.link("Recording").waitFor();
      await page.button("Pause").click();
      await page.field("1 hour").check();
      await page.dialog.getByRole("button", { name: "Pause" }).click();
      await page.sees("Capture is paused", page.region("Long"));
      const { paused_until, capture_pid } = await server.api("/status");
      const minutes = (Date.parse(paused_until) - Date.now()) / 60_000;
      assert(minutes > 50 && minutes <= 60);
      await eventually(async () => assert.match((await server.api("/status")).gap_cause, /paused/));
      await page.button("Resume").click();
      await page.button("Pause").waitFor();
      assert.doesNotMatch(await page.region("Long").innerText(), /paused|blocked/);
      await page.sees(/process \d+ is capturing/, page.region("What this machine can capture"));

      page.expectFailure(/ERR_(CONNECTION|EMPTY)/);
      process.kill(capture_pid, "SIGKILL");
      await page.sees("may have stopped", page.region("Long"));
      assert.equal(await page.getByText("is capturing").count(), 0);
      assert.equal(await page.getByRole("timer").count(), 0);
      assert.equal(await page.button("Stop recording").count(), 0);
      await page.link("Home").click();
      await page.sees("No connection", page.region("Capture"));
    },
    DESKTOP,
  );
});
