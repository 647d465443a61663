import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { CHRONICLE } from "./harness.mjs";
import { suite } from "./suite.mjs";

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
    await page.link("Privacy").click();
    await page.field("Excluded apps").pressSequentially("Signal\nDiary");
    await page.field("Your own patterns").pressSequentially("(\n");
    page.expectFailure(/400.*settings/);
    await page.button("Save").click();
    await page.sees("mask_patterns", page.getByRole("alert"));
    assert.equal((await server.api("/settings")).screenshots, true);
    await page.accessible();

    await page.button("Remove (").click();
    await save(page);
    const { screenshots, capture_interval, excluded_apps } = await server.api("/settings");
    assert.deepEqual(
      [screenshots, capture_interval, excluded_apps],
      [false, 2.05, ["Signal", "Diary"]],
    );
  });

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
    assert.equal(name, "chronicle.cypher");
    assert.match(text, /Maya Chen/);
  });
});
