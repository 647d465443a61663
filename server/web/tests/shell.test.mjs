import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { SCHEMA_FILE, typesOf } from "../types.mjs";
import { EMPTY, suite } from "./suite.mjs";

const PAGES = [
  "",
  "search",
  "search?q=refunds",
  "search?q=maya&when=days&kind=frame",
  "search?utterance=2",
  "search?event=5",
  "library",
  "library?show=person",
  "document?id=document:4",
  "document?id=document:5&show=command",
  "entity?id=person:maya-chen",
  "entity?id=project:billing&show=edit",
  "pack?task=finish the Acme export",
  "pack?view=raw",
  "past",
  "record",
  "contexts",
  "contexts/session-1/graph?node=pr:882",
  "contexts/session-1/timeline",
  "contexts/session-1/search?q=refunds",
  "contexts/session-1/files",
  "contexts/session-1/meetings",
  "?frame=3",
  "ask",
  "query?q=MATCH+(a:app)+RETURN+a,a.secs",
  "query?stored=list_tasks",
  "workflows",
  "integrations",
  "agents",
  "agents/log",
  "settings/capture",
  "settings/privacy",
  "settings/models",
  "settings/data",
  "nowhere",
];

async function tour(page, check) {
  await page.open("");
  for (const address of PAGES) {
    await page.evaluate((hash) => location.assign(hash), `#/${address}`);
    await page.settled();
    assert.deepEqual(await page.getByRole("alert").allInnerTexts(), [], address);
    await check(address);
  }
}

suite("every page", (test) => {
  test("has no serious accessibility fault, in light", ({ page }) => tour(page, page.accessible), {
    firefox: true,
  });

  test(
    "has none in dark, and fits a phone",
    ({ page }) =>
      tour(page, async (address) => {
        await page.accessible();
        assert.equal(
          await page.evaluate(() => document.documentElement.scrollWidth > innerWidth),
          false,
          address,
        );
      }),
    { view: { colorScheme: "dark", viewport: { width: 360, height: 740 } } },
  );

  test(
    "works on an empty history",
    async ({ page }) => {
      for (const address of ["", "contexts", "contexts/all/graph", "ask"]) {
        await page.open(`#/${address}`);
        await page.button("Load the demo").waitFor();
      }
      await page.open("#/workflows");
      await page.sees("Nothing repeats yet");
      await page.open("#/query");
      await page.button("Run").click();
      await page.sees("0 rows");
    },
    EMPTY,
  );
});

const TOKEN = "made+up/for-this-test=";

suite("the shell", (test) => {
  test("links, the back button, the keyboard and the theme", async ({ page }) => {
    await page.open("");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    assert.equal(await page.evaluate(() => document.activeElement.tagName), "MAIN");
    await page.keyboard.press("/");
    await page.keyboard.type("amount_usd\n");
    await page.getByRole("list", { name: "Results" }).getByRole("link").first().press("Enter");
    await page.dialog.locator("mark").first().waitFor();
    await page.goBack();
    await page.dialog.waitFor({ state: "detached" });
    await page.goBack();
    await page.sees("Your day");
    assert.equal(await page.title(), "Your day · Chronicle");

    const background = () =>
      page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    const light = await background();
    await page.field("Dark").check();
    await page.reload();
    await page.settled();
    assert.notEqual(await background(), light);
  });

  test("a double click or a held Enter acts once", async ({ page }) => {
    await page.open("#/settings/capture");
    await page.field("Always on").dblclick();
    assert.equal(await page.field("Always on").isChecked(), true);
    const saves = [];
    page.on("request", (request) => request.method() === "POST" && saves.push(request.url()));
    await page.open("#/query");
    await page.button("Run").focus();
    saves.length = 0;
    for (let press = 0; press < 3; press++) await page.keyboard.down("Enter");
    await page.keyboard.up("Enter");
    await page.settled();
    assert.equal(saves.length, 1);
  });

  test(
    "its types are those of the server's OpenAPI document",
    async ({ server }) => {
      const fresh = await typesOf(await server.api("/openapi.json"));
      assert(readFileSync(SCHEMA_FILE, "utf8") === fresh, "run `./dev web types`");
    },
    EMPTY,
  );

  test(
    "a narrow window has a menu",
    async ({ page }) => {
      await page.open("");
      assert.equal(await page.link("Settings").isVisible(), false);
      await page.button("Menu").click();
      await page.link("Settings").click();
      await page.field("Always on").waitFor();
      assert.equal(await page.link("Settings").isVisible(), false);
    },
    { view: { viewport: { width: 360, height: 740 } } },
  );

  test(
    "a token leaves the address, is remembered, and is asked for when missing",
    async ({ page, server }) => {
      await page.open(`?token=${TOKEN}#/integrations`);
      assert.equal(page.url(), `${server.url}/#/integrations`);
      assert.match((await page.download(page.link(/^GraphML/))).text, /<graphml/);
      await page.link("API reference").click();
      await page.sees("GET /frames/{id}");
      assert.equal(page.url(), `${server.url}/#/reference`);
      await page.accessible();

      page.expectFailure(/40[13]/);
      await server.api("/profiles/one", {});
      for (const other of ["wrong", (await server.api("/profiles/one/token", {})).token]) {
        await page.open(`?token=${other}#/settings`);
        await page.field("Always on").waitFor();
      }
      const tab = await page.context().newPage();
      await tab.goto(server.url);
      await tab.getByText("Your day").waitFor();
      await page.button("Forget the token").click();
      await tab.getByText("Enter your token").waitFor();
      await tab.close();
      await page.field("Token").fill("wrong");
      await page.button("Unlock").click();
      await page.sees("That is not the token.");
      await page.accessible();
      await page.field("Token").fill(TOKEN);
      await page.button("Unlock").click();
      await page.field("Always on").waitFor();
    },
    { variables: { CHRONICLE_TOKEN: TOKEN } },
  );

  test("drops a token that is left over from an earlier server", async ({ page, server }) => {
    await page.open("?token=stale");
    await server.api("/profiles/one", {});
    page.expectFailure(/401/);
    await page.waitForEvent("load");
    await page.sees("Your day");
    assert.equal(await page.evaluate(() => localStorage.getItem("chronicle.token")), null);
  });

  test("says when something is missing, or the server has gone", async ({ page, server }) => {
    page.expectFailure(/404|ERR_/);
    await page.open("#/contexts/session-9");
    await page.sees("This context is not in your history");
    await page.open("#/?day=2026-99-99&frame=99999");
    await page.sees("This frame is not in your history", page.dialog);
    await page.keyboard.press("Escape");
    await page.open("#/contexts/all/graph?node=person:maya-chen");
    await page.button("Rename").click();
    await server.api("/graph/remove", { id: "person:maya-chen" });
    await page.dialog.getByRole("textbox").fill("Gone");
    await page.dialog.getByRole("button", { name: "Rename" }).click();
    await page.sees(/^This item does not exist. It may have been deleted.$/, page.dialog);
    await server.stop();
    await page.sees("Chronicle does not answer");
  });
});
