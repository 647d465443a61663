import assert from "node:assert/strict";
import { eventually } from "./harness.mjs";
import { EMPTY, frame, HAS_DESKTOP, suite } from "./suite.mjs";

suite("Home", (test) => {
  test(
    "teaches, loads the demo and shows it",
    async ({ page }) => {
      await page.open("");
      await page.accessible();
      await page.button("Load the demo").click();
      const recordings = page.region("Recent recordings");
      for (const text of ["Demo (synthetic data)", "Google Chrome", "Staging certificate"])
        await page.sees(text, recordings);
      await page.sees("3h 46m recorded", page.region("The week by app"));
      await page.getByRole("list", { name: "Tasks" }).getByRole("link").first().click();
      await page.sees("export.ts", page.getByRole("figure"));
    },
    EMPTY,
  );

  test(
    "splits time at local midnight, and steps to the days that have frames",
    async ({ page, server }) => {
      await server.api("/add", [
        frame("2025-10-20T12:00:00-07:00", 600, "Notes", "Plan"),
        frame("2025-11-01T23:40:00-07:00", 2400, "Code", "late.ts"),
        // The clocks went back, so this is in the day's 25th hour.
        frame("2025-11-02T23:30:00-08:00", 300, "Mail", "Inbox"),
      ]);
      const shows = (list, expected) =>
        eventually(async () => {
          const text = await page.getByRole("list", { name: list, exact: true }).innerText();
          assert.equal(text.split(/\s+/).join(" "), expected);
        });
      await page.open("");
      await shows("Time by app", "Code 20m Mail 5m");
      await shows("The week's time by app", "Code 40m Mail 5m");
      await page.button("Earlier day").click();
      await shows("Time by app", "Code 20m");
      await page.settled();
      await page.button("Earlier day").click();
      await shows("The week's time by app", "Notes 10m");
      await page.goBack();
      await shows("Time by app", "Code 20m");
    },
    { variables: { CHRONICLE_DEMO: "0", TZ: "UTC" }, view: { timezoneId: "America/Los_Angeles" } },
  );

  test("pauses and resumes, and follows what another process does", async ({ page, server }) => {
    await page.open("");
    await page.button("Pause").click();
    await page.field("1 hour").check();
    await page.dialog.getByRole("button", { name: "Pause" }).click();
    await page.sees("Capture is paused", page.region("Capture"));
    const minutes = (Date.parse((await server.api("/status")).paused_until) - Date.now()) / 60_000;
    assert(minutes > 50 && minutes <= 60);
    await page.button("Resume").click();
    await page.sees("Capture is off", page.region("Capture"));
    await server.api("/sessions/1", undefined, "DELETE");
    await page.sees("Welcome to Chronicle");
  });
});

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
    { ...EMPTY, desktop: true, skip: !HAS_DESKTOP && "the test desktop is X11" },
  );
});
