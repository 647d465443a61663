import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { EMPTY, suite } from "./suite.mjs";

/** It is the evening of 1 March 2026 for the server, and the morning of 2 March for the browser. */
const START = Date.parse("2026-03-02T04:00:00Z") / 1000;

/** Gives the server's user some synthetic histories. */
function writeHistories(server, visits) {
  const visit = (number) => ({
    url: `https://${number ? "kilns.example" : "vault.bitwarden.com"}/${number % 50}`,
    title: `Firing schedule ${number % 50}`,
    time_usec: (START + number) * 1e6,
  });
  const files = {
    ".zsh_history": `: ${START - 60}:0;make glaze\n`,
    ".bash_history": "ls\n",
    "Downloads/Takeout/Chrome/History.json": JSON.stringify({
      "Browser History": Array.from({ length: visits + 1 }, (_, number) => visit(number)),
    }),
  };
  for (const [name, text] of Object.entries(files)) {
    const path = join(server.env.HOME, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

const apps = (server) => server.rows("MATCH (f:frame) RETURN f.app, count(*) ORDER BY f.app");

suite("Importing the past", (test) => {
  test(
    "shows what each history would add, imports the picked one and leads on",
    async ({ page, server }) => {
      writeHistories(server, 2000);
      const asked = [];
      page.on("request", (request) => asked.push(new URL(request.url()).pathname));
      await page.open("#/");
      await page.link("Import your past").click();
      await page.sees("See what is on this machine");
      await page.accessible();
      assert(!asked.includes("/past"), "no history is read before the user asks");

      await page.button("Look for histories").click();
      await page.sees(/2,000 visits · .*2 Mar/);
      await page.sees("Left out: 1 excluded as private.");
      await page.sees("HISTTIMEFORMAT");
      assert(await page.field(/^bash/).isDisabled());
      assert(await page.button("Import").isDisabled());
      await page.accessible();
      assert.deepEqual(await apps(server), []);

      await page.field(/^Google Takeout/).check();
      await page.button("Import 2,000 entries").dblclick();
      await page.getByRole("progressbar").waitFor();
      await page.open("#/past");
      await page.sees("Imported 2,000 entries");
      await page.accessible();
      assert.deepEqual(await apps(server), [["Google Chrome", 2000]]);
      await page.link("See the latest day").click();
      assert.match(page.url(), /day=2026-03-02/);
      await page.sees("Google Chrome");
    },
    { ...EMPTY, firefox: true },
  );

  test(
    "brings back what was forgotten only if the user says so",
    async ({ page, server }) => {
      await page.open("#/integrations");
      await page.link("Import your past").click();
      await page.button("Look for histories").click();
      await page.sees("No history found");
      writeHistories(server, 3);
      await page.button("Look again").click();
      await page.button("Pick all").click();
      await page.button("Import 4 entries").click();
      await page.sees("Imported 4 entries");

      await server.api("/forget", { app: "zsh", yes: true });
      await page.button("Look for histories").click();
      await page.sees("Left out: 3 already imported");
      await page.sees("Left out: 1 from times that you forgot.");
      await page.field(/^zsh/).check();
      assert(await page.button("Import").isDisabled());
      await page.field(/^Bring back what I forgot/).check();
      await page.button("Import 1 entry").click();
      await page.sees("Imported 1 entry");
      assert.deepEqual(await apps(server), [
        ["Google Chrome", 3],
        ["zsh", 1],
      ]);
    },
    EMPTY,
  );
});
