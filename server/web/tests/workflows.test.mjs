import assert from "node:assert/strict";
import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, SERVER_ZONE } from "./harness.mjs";
import { EMPTY, frame, suite } from "./suite.mjs";

const STEPS = [
  ["Mail", "Expense claims"],
  ["Preview", "receipt.pdf"],
  ["Numbers", "Ledger"],
  ["Slack", "Accounts"],
];

const PEOPLE = "MATCH (p:person) RETURN p.name";
const YEARLY = "0 9 1 1 *";

/** Writes a pipe's file as its user would, and returns its path. */
function writePipe(server, name, text) {
  const folder = join(server.env.CHRONICLE_HOME, "pipes");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${name}.toml`), text);
  return join(folder, `${name}.toml`);
}

/** Returns a pipe's row, and a function that presses one of its buttons. */
function rowOf(page, name) {
  const row = page.getByRole("listitem", { name, exact: true });
  return [row, (name) => row.getByRole("button", { name, exact: true }).click()];
}

async function closeWith(page, name) {
  await page.dialog.getByRole("button", { name, exact: true }).click();
  await page.dialog.waitFor({ state: "detached" });
}

suite("Workflows", (test) => {
  test("shows a repeated job, with steps for an agent", async ({ page, server }) => {
    const start = (days, step) =>
      new Date(new Date().setUTCHours(12) - days * 86_400_000 + step * 60_000).toISOString();
    await server.api(
      "/add",
      [2, 3, 4].flatMap((days) =>
        STEPS.map(([app, title], step) => frame(start(days, step), 60, app, title)),
      ),
    );
    await page.open("#/workflows");
    await page.sees("3 runs", page.region("Repeated work"));
    await page.accessible();
    await page.button("Steps for an agent").click();
    assert.match(
      (await page.download(page.button("Download"))).text,
      /Expense claims.*receipt\.pdf.*Ledger.*Accounts/s,
    );
  });

  test("makes, runs, edits, switches and deletes a pipe", async ({ page, server }) => {
    await page.open("#/workflows");
    await page.button("New pipe").click();
    await page.field(/^Name/).fill("people");
    await page.field("A query").check();
    await page.field("Cypher").fill(PEOPLE);
    await page.field(/^Period/).fill("24h");
    await page.field(/^Schedule/).fill("sometimes");
    page.expectFailure(/400.*pipes/);
    await page.button("Save").click();
    await page.dialog.getByRole("alert").waitFor();
    await page.accessible();
    await page.field(/^Schedule/).fill("0 9 1 1 *");
    await page.button("Save").click();

    const [row, press] = rowOf(page, "people");
    await press("Run now");
    await page.sees("Maya Chen", page.dialog);
    await page.accessible();
    await closeWith(page, "Close");
    await row.getByRole("switch").click();
    await eventually(async () => assert.equal((await server.api("/pipes/people")).enabled, false));
    await row.getByText("Next:").waitFor({ state: "detached" });

    await press("Edit");
    await page.field(/^Schedule/).fill("0 7 1 1 *");
    await closeWith(page, "Save");
    await page.sees(/07:00.*Last:/, row);
    const { enabled, query } = await server.api("/pipes/people");
    assert.deepEqual([enabled, query.trim()], [false, PEOPLE]);

    await press("Delete");
    await closeWith(page, "Delete");
    await row.waitFor({ state: "detached" });
  });

  test(
    "says when there are more workflows, and shows them",
    async ({ page, server }) => {
      const word = (number) => String.fromCharCode(97 + number).repeat(3);
      const jobs = Array.from({ length: 23 }, (_, job) => job);
      // Each job is done on two days of its own.
      const frames = jobs.flatMap((job) =>
        [1, 2].flatMap((run) =>
          STEPS.map(([app, title], step) => {
            const start = Date.UTC(2026, 0, job * 2 + run, 12, step);
            return frame(new Date(start).toISOString(), 60, app, `${word(job)} ${title}`);
          }),
        ),
      );
      await server.api("/add", frames);
      await page.open("#/workflows");
      await page.sees("Showing the 20 that took the most time, of 23.");
      await page.button("Show more").click();
      await eventually(async () =>
        assert.equal(await page.button("Steps for an agent").count(), 23),
      );
      assert.equal(await page.getByText("Showing the").count(), 0);
    },
    EMPTY,
  );

  test(
    "names the clock of a schedule, and shows a scheduled run when it happens",
    async ({ page, server }) => {
      await server.api("/pipes", { name: "yearly", schedule: YEARLY, query: "RETURN 1" });
      await page.open("#/workflows");
      const [row] = rowOf(page, "yearly");
      // In January, 09:00 in Los Angeles is 22:30 in Kolkata.
      await page.sees(new RegExp(`09:00.*\\(${SERVER_ZONE} time\\)Next: .*22:30$`), row);
      await page.button("New pipe").click();
      await page.sees(`in ${SERVER_ZONE} time`, page.dialog);
      await closeWith(page, "Cancel");
      // A run is due if the file is older than its latest scheduled time.
      utimesSync(join(server.env.CHRONICLE_HOME, "pipes/yearly.toml"), 0, 0);
      await page.sees("Last:", row);
    },
    { ...EMPTY, firefox: true },
  );

  test(
    "names no clock when the two agree",
    async ({ page }) => {
      await page.open("#/workflows");
      assert.doesNotMatch(await page.region("Pipes").innerText(), /clock|Los_Angeles/);
    },
    { ...EMPTY, view: { timezoneId: SERVER_ZONE } },
  );

  test(
    "copies and downloads all of a long output",
    async ({ page, server }) => {
      const query = "UNWIND range(1, 60000) AS n RETURN n";
      await server.api("/pipes", { name: "long", schedule: YEARLY, query, format: "csv" });
      await page.open("#/workflows");
      await rowOf(page, "long")[1]("Run now");
      await page.sees("the start of a file of 60,001 lines", page.dialog);
      const file = readFileSync((await server.api("/pipes/long")).last.path, "utf8");
      assert(file.length > 256 * 1024);
      assert.equal((await page.download(page.button("Download"))).text, file);
      await page.button("Copy").click();
      await page.copied(file);
    },
    EMPTY,
  );

  test(
    "keeps the format and the file's name in step",
    async ({ page, server }) => {
      await server.api("/pipes", {
        name: "people",
        schedule: YEARLY,
        query: PEOPLE,
        period: "2020-03-02",
      });
      await page.open("#/workflows");
      async function written(edit) {
        await rowOf(page, "people")[1]("Edit");
        await edit();
        await closeWith(page, "Save");
        await page.open("#/workflows");
        const { last, text } = await server.api("/pipes/people/run", {});
        return `${last.path.split(".").at(-1)} ${text.split(/\r?\n/)[0]}`;
      }
      assert.equal(await written(() => page.field("CSV").check()), "csv p.name");
      assert.equal(await written(() => page.field(/^Output/).fill("x.json")), "json []");
      assert.match(
        await written(() => page.field("A context file").check()),
        /^md # .*Monday 02 March 2020/,
      );
      assert.match(
        await written(() => page.field(/^File/).selectOption("Time sheet")),
        /^csv date,topic,hours/,
      );
    },
    { ...EMPTY, firefox: true },
  );

  test(
    "shows that a prompt was not answered",
    async ({ page, server }) => {
      await server.api("/pipes", { name: "review", schedule: YEARLY, prompt: "Review my day" });
      await server.api("/pipes", {
        name: "old",
        schedule: YEARLY,
        prompt: "Review",
        period: "2020-03-02",
      });
      await server.api("/pipes/old/run", {});
      await page.open("#/workflows");
      await page.sees("not answered, because", rowOf(page, "old")[0]);
      const [row, press] = rowOf(page, "review");
      await press("Run now");
      await page.sees("The last run failed: the model did not answer", row);
      await press("Last output");
      await page.sees("The model did not answer:", page.dialog.locator("strong"));
    },
    { model: () => "" },
  );

  test(
    "edits the schedule of a pipe that writes outside the home",
    async ({ page, server }) => {
      const output = join(server.env.HOME, "notes/people.md");
      writePipe(
        server,
        "mine",
        `schedule = "${YEARLY}"\nquery = "${PEOPLE}"\noutput = '${output}'\n`,
      );
      await page.open("#/workflows");
      const [row, press] = rowOf(page, "mine");
      await press("Run now");
      await page.sees(output, page.dialog);
      await closeWith(page, "Close");
      await press("Edit");
      assert(await page.field(/^Cypher/).isDisabled());
      await page.accessible();
      await page.field(/^Schedule/).fill("0 7 1 1 *");
      await closeWith(page, "Save");
      await page.sees("07:00", row);
      assert.equal((await server.api("/pipes/mine")).output, output);
      rmSync(output);
      await press("Last output");
      await page.sees("The file is no longer there.", page.dialog);
    },
    EMPTY,
  );

  test(
    "mends a typo, refuses a taken name and reports a deleted context",
    async ({ page, server }) => {
      const file = `# Mine\nscheduel = "${YEARLY}"\nquery = "${PEOPLE}"\n`;
      const path = writePipe(server, "typo", file);
      const { id } = await server.api("/contexts", { name: "Spring", since: "2026-03-01" });
      await server.api("/pipes", {
        name: "spring",
        schedule: YEARLY,
        preset: "general",
        context: id,
      });
      await server.api(`/contexts/${id}`, undefined, "DELETE");
      await page.open("#/workflows");

      await rowOf(page, "typo")[1]("Edit");
      const text = page.dialog.getByRole("textbox");
      assert.equal(await text.inputValue(), file);
      await text.fill(file.replace("scheduel", "schedule"));
      await closeWith(page, "Save");
      await page.sees("Next:", rowOf(page, "typo")[0]);
      assert.equal(readFileSync(path, "utf8"), file.replace("scheduel", "schedule"));

      await page.button("New pipe").click();
      await page.field(/^Name/).fill("standup");
      await page.button("Save").click();
      await page.sees("There is already a pipe named standup", page.dialog);
      await closeWith(page, "Cancel");
      assert.equal((await server.api("/pipes/standup")).builtin, true);

      const [row, press] = rowOf(page, "spring");
      await page.sees("its context no longer exists", row);
      assert.doesNotMatch(await row.innerText(), /Next:|saved-/);
      await press("Edit");
      assert(await page.button("Save").isDisabled());
      await page.field(/^Context/).selectOption("All history");
      await closeWith(page, "Save");
      await page.sees("Next:", row);
    },
    EMPTY,
  );
});
