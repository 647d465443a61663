import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { BROWSER_ZONE, CHRONICLE, eventually } from "./harness.mjs";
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
      await shows("Tasks", "23:30 Inbox Mail 5m 0:00 late.ts Coding 20m");
      await shows("The week's time by app", "Code 40m Mail 5m");
      await page.button("Earlier day").click();
      await shows("Time by app", "Code 20m");
      await shows("Tasks", "23:40 late.ts Coding 20m");
      await page.settled();
      await page.button("Earlier day").click();
      await shows("The week's time by app", "Notes 10m");
      await page.goBack();
      await shows("Time by app", "Code 20m");
    },
    { variables: { CHRONICLE_DEMO: "0", TZ: "UTC" }, view: { timezoneId: "America/Los_Angeles" } },
  );

  test(
    "ends today's week today, however long ago the last work was",
    async ({ page, server }) => {
      const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);
      const on = (options) =>
        new Intl.DateTimeFormat("en-GB", { ...options, timeZone: BROWSER_ZONE });
      await server.api("/add", frame(daysAgo(2).toISOString(), 60, "Notes", "Plan"));
      const today = new Date();
      await page.open(`#/?day=${on({}).format(today).split("/").reverse().join("-")}`);
      const date = on({ month: "short", day: "numeric" }).format(today);
      await page.sees(`– ${date} · 1m recorded`, page.region("The week by app"));
    },
    EMPTY,
  );

  test(
    "reviews the week: time by project, and what is still open",
    async ({ page, server }) => {
      const at = (day, time) => `2025-03-${day}T${time}:00+05:30`;
      const shell = (day, time, project, ...lines) => {
        const prompt = `sam@box:~/src/${project}$ `;
        const text = `${prompt}${lines.join("\n")}\n${prompt}`;
        return frame(at(day, time), 300, "iTerm2", `sam@box: ~/src/${project}`, text);
      };
      await server.api("/add", [
        shell("03", "10:00", "glaze", "cargo build", "error: could not compile `glaze`"),
        // Half of this lies in the week that begins on the 8th.
        frame(at("07", "23:30"), 3600, "Code", "fire.c — kiln", "int peak;"),
        shell("10", "09:00", "kiln", "pytest", "1 failed, 3 passed in 0.2s"),
        shell("11", "09:00", "kiln", "pytest", "4 passed in 0.2s"),
        shell("12", "09:00", "pottery", "git push", "error: failed to push some refs"),
        // A mention of a project gives it no time.
        frame(
          at("13", "09:00"),
          600,
          "Slack",
          "Ana Silva (DM)",
          "Ana Silva 09:00\nProject Kiln is late, can you send the firing plan?",
        ),
        frame(at("14", "09:00"), 1200, "Geany", "wheel.py - /srv/pottery - Geany", "speed = 3"),
        {
          type: "transcript",
          ts: at("14", "09:05"),
          duration: 5,
          speaker: "Ingrid Olsen",
          meeting: "Stand-up",
          text: "I will order the clay by Monday",
        },
      ]);
      await server.api("/graph/rename", { id: "project:kiln", name: "The oven" });
      const shows = (list, expected) =>
        eventually(async () => {
          const text = await page.getByRole("list", { name: list, exact: true }).innerText();
          assert.match(text.split(/\s+/).join(" "), expected);
        });
      await page.open("");
      await shows("Projects", /^The oven 40m pottery 25m$/);
      await shows("Outside projects", /^Chat 10m$/);
      for (const card of ["The week by app", "The week by project"])
        await page.sees("8 Mar – 14 Mar · 1h 15m recorded", page.region(card));
      await shows(
        "Failed commands",
        /^git push error: failed to push some refs [^·]*9:00 · ~\/src\/pottery$/,
      );
      await shows(
        "Follow-ups",
        /^I will order the clay by Monday .* can you send the firing plan\? [^·]*· Ana Silva/,
      );
      await page.getByText("The oven").first().click();
      await page.accessible();
      assert.match(await page.link("All about The oven").getAttribute("href"), /project%3Akiln/);
      assert.match(await page.link(/^I will order/).getAttribute("href"), /utterance=1/);
      for (const [link, text] of [
        [/^fire\.c/, "int peak;"],
        [/^git push/, "failed to push"],
      ]) {
        await page.locator(".review").getByRole("link", { name: link }).click();
        await page.sees(text, page.dialog);
        await page.button("Close").click();
        await page.dialog.waitFor({ state: "detached" });
      }

      await page.field("Day").fill("2025-03-03");
      await page.sees("cargo build", page.region("Left open that week"));
      await shows("Projects", /^The oven 30m glaze 5m$/);
    },
    { ...EMPTY, firefox: true },
  );

  test(
    "says how much of the time is estimated",
    async ({ page, server }) => {
      const [file, start] = [join(server.env.HOME, "history"), Date.UTC(2025, 2, 3, 9) / 1000];
      writeFileSync(file, `: ${start}:0;cargo test\n: ${start + 60}:0;git push\n`);
      execFileSync(CHRONICLE, ["import", file], { env: server.env, stdio: "pipe" });
      const [[secs]] = await server.rows("MATCH (f:frame) RETURN sum(f.secs)");
      const estimated = `${Math.round(secs / 60)}m`;
      await server.api("/add", frame("2025-03-03T11:00:00Z", 3600, "Code", "fire.c — kiln"));
      await page.open("");
      for (const card of ["The week by app", "The week by project"])
        await page.sees(`1h ${estimated}, of which ${estimated} is estimated`, page.region(card));
      await page.sees(`~${estimated}`, page.getByRole("list", { name: "Outside projects" }));
      await page.sees(`The pale parts, ${estimated} in all, are estimated`);
    },
    EMPTY,
  );

  test("follows what another process does", async ({ page, server }) => {
    await page.open("");
    await server.api("/sessions/1", undefined, "DELETE");
    await page.sees("Welcome to Chronicle");
  });
});
