import assert from "node:assert/strict";
import { eventually } from "./harness.mjs";
import { suite } from "./suite.mjs";

/** Calls the server as a program would, and returns the status. */
async function statusOf(server, path, token, name = "report/1") {
  const headers = { Authorization: `Bearer ${token}`, "User-Agent": name, Connection: "close" };
  const response = await fetch(server.url + path, { headers });
  await response.text();
  return response.status;
}

suite("Agents", (test) => {
  test("makes, edits and removes a profile and its token", async ({ page, server }) => {
    const confirm = (verb) => page.dialog.getByRole("button", { name: verb, exact: true }).click();
    await page.open("#/agents");
    await page.button("New profile").click();
    await page.field(/^Name/).fill("coding");
    await page.field("Not these apps").fill("Slack, Signal");
    await page.field(/^Screenshots/).check();
    await page.accessible();
    await confirm("Save");
    await page.sees("The last 7 days · Not these apps: Slack, Signal");

    await page.button("Edit").click();
    await server.api("/profiles/coding", { except_sites: ["mail.example.com"] });
    await page.field(/^Days of history/).fill("");
    await page.field(/^Screenshots/).uncheck();
    await confirm("Save");
    await page.sees("All time · Not these apps: Slack, Signal · Not these sites: mail.example.com");
    assert.equal((await server.api("/profiles")).profiles[0].screenshots, false);

    await page.button("New profile").click();
    await page.field(/^Name/).fill("coding");
    await confirm("Save");
    await page.sees("already a profile", page.getByRole("alert"));
    await confirm("Cancel");

    await page.button("New token").click();
    await confirm("Make a token");
    const token = await page.dialog.locator("pre").innerText();
    await confirm("Done");
    assert.equal(await statusOf(server, "/sessions", token), 200);
    await page.button("Revoke token").click();
    assert(!(await page.content()).includes(token));
    await confirm("Revoke");
    await page.button("New token").waitFor();
    assert.equal(await statusOf(server, "/sessions", token), 401);

    await page.link("Connect").click();
    await page.sees("chronicle mcp install claude-desktop --profile coding");
    await page.goBack();
    await page.button("Remove").click();
    await confirm("Remove");
    await page.sees("No profiles yet");
  });

  test("lists what clients asked as text, and opens their frames", async ({ page, server }) => {
    await server.api("/profiles/coding", {});
    const { token } = await server.api("/profiles/coding/token", {});
    await statusOf(server, "/frames/3", token, "<b>reader</b>");
    await statusOf(server, "/search?query=<img src=x>", token);
    await statusOf(server, "/settings", token);
    await eventually(async () => assert.equal((await server.api("/access")).total, 3));

    await page.open("#/");
    await page.open("#/agents/log");
    const calls = page.getByRole("list", { name: "Calls" }).getByRole("listitem");
    assert.equal(await calls.count(), 3);
    await page.sees("query: <img src=x>");
    await page.accessible();
    await page.field("Client").fill("reader");
    await eventually(async () => assert.equal(await calls.count(), 1));
    await page.sees("<b>reader</b>");
    await page.link("Frame 3").click();
    await page.dialog.getByRole("figure").waitFor();
    await page.open("#/agents/log?profile=coding&refused=true");
    assert.match(await calls.innerText(), /settings\s+Refused/);
  });
});
