import assert from "node:assert/strict";
import { eventually } from "./harness.mjs";
import { EMPTY, frame, suite } from "./suite.mjs";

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

  test("follows what another process does", async ({ page, server }) => {
    await page.open("");
    await server.api("/sessions/1", undefined, "DELETE");
    await page.sees("Welcome to Chronicle");
  });
});
