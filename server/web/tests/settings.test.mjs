import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { CHRONICLE, eventually } from "./harness.mjs";
import { EMPTY, frame, suite } from "./suite.mjs";

async function save(page) {
  await page.button("Save").click();
  await page.button("Save").waitFor({ state: "detached" });
}

suite("Settings", (test) => {
  test("has a control for every setting of the server", async ({ page, server }) => {
    const shown = [];
    for (const section of ["capture", "privacy", "models", "data"]) {
      await page.open(`#/settings/${section}`);
      shown.push(
        ...(await page
          .locator(".setting label")
          .evaluateAll((labels) => labels.map(({ control }) => control.id))),
      );
    }
    assert.deepEqual(shown.sort(), Object.keys(await server.api("/settings")).sort());
  });

  test("saves changes together, and keeps them when one is refused", async ({ page, server }) => {
    await page.open("#/settings");
    await page.field("Screenshots").uncheck();
    await page.field("Interval").fill("");
    await page.field("Interval").pressSequentially("2.05");
    await page.link("Models").click();
    await page.field("Size of a prompt").fill("1.5");
    page.expectFailure(/400.*settings/);
    await page.button("Save").click();
    await page.sees("“Size of a prompt” must be from 2000", page.getByRole("alert"));
    assert.equal((await server.api("/settings")).screenshots, true);
    await page.accessible();

    await page.field("Size of a prompt").fill("");
    await save(page);
    const { screenshots, capture_interval } = await server.api("/settings");
    assert.deepEqual([screenshots, capture_interval], [false, 2.05]);
  });

  test("saves each entry of a list at once, beside what others added", async ({ page, server }) => {
    const holds = (apps) =>
      eventually(async () => assert.deepEqual((await server.api("/settings")).excluded_apps, apps));
    await server.api("/add", [frame("2026-03-02T09:00:00Z", 60, "obs64.exe", "Scene")]);
    await page.open("#/settings/privacy");
    await server.api("/settings/excluded_apps", { add: "Signal" });
    await page.field("Excluded apps").pressSequentially("OBS, Diary\n");
    await page.sees("Saved OBS, which matches obs64.exe. Saved Diary, which matches no app");
    await holds(["Signal", "OBS", "Diary"]);
    await server.api("/settings/excluded_apps", { add: "Zoom" });
    await page.button("Remove OBS").click();
    await holds(["Signal", "Diary", "Zoom"]);

    page.expectFailure(/400.*settings/);
    await page.field("Your own patterns").pressSequentially("(\n");
    await page.getByRole("alert").waitFor();
    assert.equal(await page.field("Your own patterns").inputValue(), "(");
    await page.accessible();

    await page.field("Excluded apps").pressSequentially("Mail\n");
    await page.goto("about:blank");
    await holds(["Signal", "Diary", "Zoom", "Mail"]);
  });

  test(
    "previews a shorter retention, and Home keeps the expired totals",
    async ({ page, server }) => {
      const days = async () => (await server.api("/settings")).text_retention_days;
      await server.api("/add", [
        frame("2025-03-01T09:00:00Z", 300, "Mail", "Inbox", "Rent is due"),
        frame("2025-03-03T09:00:00Z", 600, "Notes", "Plan", "Plant the beans"),
      ]);
      await page.open("#/settings/data");
      await page.field("Keep text for").fill("30");
      await page.button("Save").click();
      await page.sees("the text of 2 frames", page.dialog);
      await page.accessible();
      await page.button("Cancel").click();
      assert.equal(await days(), 0);
      await page.button("Save").click();
      await page.button("Save and delete").click();
      await page.sees("Settings saved.");
      assert.equal(await days(), 30);

      // Adding records applies the limits.
      await eventually(async () => {
        await server.api("/add", [frame("2025-03-03T09:10:00Z", 60, "Notes", "Plan")]);
        assert.deepEqual(await server.rows("MATCH (f:frame) RETURN count(f)"), [[0]]);
      });
      await page.open("");
      const expired = page.getByRole("list", { name: "Expired time by app" });
      assert.match(await expired.innerText(), /Notes\s+11m/);
      await page.accessible();
      await page.button("Earlier day").click();
      await page.sees("Mail", expired);
    },
    EMPTY,
  );

  test("previews all that forget deletes, even outside the history", async ({ page, server }) => {
    await server.api("/contexts", { name: "Zeppelin plans", task: "zeppelin" });
    await server.api("/pipes", {
      name: "airship",
      schedule: "0 0 1 1 *",
      query: "RETURN 'zeppelin'",
    });
    await page.open("#/settings/data");
    await page.field("Holding the text").fill("zeppelin");
    await page.button("Review what would go").click();
    await page.sees("This deletes 1 saved context, 1 pipe,", page.dialog);
    await page.sees("airship", page.dialog);
    await page.accessible();
    await page.button("Delete for good").click();
    await page.sees("Deleted 1 saved context, 1 pipe.");
  });

  test(
    "forgets exactly the times that it previewed",
    async ({ page, server }) => {
      const at = (millis) => new Date(Date.now() + millis).toISOString();
      const titles = async () => (await server.rows("MATCH (f:frame) RETURN f.title")).flat();
      await page.open("#/settings/data");
      await page.field("Since").fill("2 minutes ago");
      await server.api("/add", [frame(at(-10_000), 1, "Notes", "Oldest")]);
      const reply = page.waitForResponse(/forget$/);
      await page.button("Review what would go").click();
      const { since } = await (await reply).json();
      const clock = { timeZone: "Asia/Kolkata", timeStyle: "medium" };
      await page.sees(new Date(since).toLocaleTimeString("en-GB", clock), page.dialog);
      await page.sees("This deletes 1 frame,", page.dialog);

      await server.api("/add", [frame(at(-2000), 1, "Notes", "Newest")]);
      const confirmation = page.waitForRequest(/forget$/);
      await page.button("Delete for good").click();
      assert.equal((await confirmation).postDataJSON().since, since);
      await page.sees("Deleted 1 frame. Kept 1 record");
      assert.deepEqual(await titles(), ["Newest"]);
    },
    { ...EMPTY, view: { timezoneId: "Asia/Kolkata" } },
  );

  test(
    "applies new exclusions and masks to what is stored, after a preview",
    async ({ page, server }) => {
      const texts = async () =>
        (await server.rows("MATCH (f:frame) RETURN f.text ORDER BY f.id")).flat();
      await server.api("/add", [
        frame("2026-03-02T09:00:00Z", 60, "Diary", "Monday", "Slept badly"),
        frame("2026-03-02T09:01:00Z", 60, "Notes", "Staff", "Ask EMP-447100"),
      ]);
      await server.api("/settings", { excluded_apps: ["Diary"], mask_patterns: ["EMP-\\d+"] });
      await page.open("#/settings/privacy");
      await page.button("Review what would change").click();
      await page.sees("It deletes what is excluded: 1 frame (Diary: 1)", page.dialog);
      await page.sees("It masks secrets in: 1 frame (Notes: 1)", page.dialog);
      await page.accessible();
      assert.equal((await texts()).length, 2);
      await page.button("Apply for good").click();
      await page.sees("now cover all that is stored");
      assert.match((await texts()).join(), /^Ask \[\w+\]$/);
      await page.button("Review what would change").click();
      await page.sees("Nothing that is stored", page.dialog);
    },
    EMPTY,
  );

  test(
    "offers encryption, and says what to do without a keychain",
    async ({ page, server }) => {
      await page.open("#/settings/data");
      await page.button("Turn on encryption").click();
      page.expectFailure(/409.*encryption/);
      await page.button("Encrypt").click();
      await page.sees("chronicle encryption on", page.getByRole("alert"));
      assert.equal((await server.api("/status")).encryption.on, false);
    },
    { skip: process.platform !== "linux" },
  );

  test(
    "encrypts only when asked, and shows the recovery key until it is saved",
    async ({ page, server }) => {
      await page.open("");
      await page.button("Turn on encryption").click();
      assert.equal((await server.api("/status")).encryption.on, false);
      await page.button("Encrypt").click();
      const key = await page.dialog.locator("pre").innerText();
      await page.keyboard.press("Escape");
      await page.keyboard.press("Escape");
      await page.accessible();
      assert.equal((await page.download(page.button("Download"))).text, `${key}\n`);
      await page.field(/^I have saved it/).check();
      await page.button("Done").click();
      await page.link("Settings").click();
      await page.link("Data").click();
      await page.sees("The key is in a key file.", page.region("Encryption"));

      const env = { ...server.env, CHRONICLE_KEY_FILE: "", CHRONICLE_RECOVERY_KEY: key };
      rmSync(join(server.env.HOME, "history.key"));
      assert.equal(spawnSync(CHRONICLE, ["sessions"], { env }).status, 0);
    },
    { variables: { CHRONICLE_DEMO: "0", CHRONICLE_KEY_FILE: "history.key" } },
  );

  test("says what a model is sent, and never shows its key again", async ({ page, server }) => {
    await page.open("#/settings/models");
    await page.sees("Nothing.", page.region("What models are sent"));
    await page.field("Address").fill(`${server.url}/no-model`);
    await page.field("OpenAI key").fill("made-up-key");
    await save(page);
    await page.sees(`${server.url}/no-model`, page.region("What models are sent"));
    await page.link("A model is on").waitFor();
    assert.equal(await page.locator("input[type=password]#openai_api_key").count(), 0);
    await page.button("Remove the OpenAI key").click();
    await save(page);
    await page.sees("Nothing.", page.region("What models are sent"));
  });

  test("forgets an app", async ({ page, server }) => {
    const frames = async () =>
      (await server.rows("MATCH (f:frame {app: 'Slack'}) RETURN count(f)"))[0][0];
    await page.open("#/settings/data");
    await page.field("In the app").fill("Slack");
    await page.button("Review what would go").click();
    await page.sees(`${await frames()} frames`, page.dialog);
    await page.button("Delete for good").click();
    await page.sees(/^Deleted/);
    assert.equal(await frames(), 0);
  });
});

suite("Integrations", (test) => {
  test("gives the command line's snippets, knows what is set up, and exports", async ({
    page,
    server,
  }) => {
    const cli = (...words) =>
      spawnSync(CHRONICLE, ["mcp", ...words], { env: server.env, encoding: "utf8" }).stdout.trim();
    cli("install", "cursor");
    await page.open("#/integrations");
    await page.link("Cursor Set up").waitFor();
    await page.link("Codex").click();
    await page.region("Codex").getByRole("button", { name: "Copy" }).last().click();
    await page.copied(cli("config", "codex"));
    await page.link("Any HTTP client").click();
    await page.sees(`curl ${server.url}/mcp`);

    await page.field("Context to export").selectOption("session-1");
    const { name, text } = await page.download(page.link(/^Cypher/));
    assert.equal(name, "chronicle-demo-synthetic-data.cypher");
    assert.match(text, /Maya Chen/);
  });
});
