import assert from "node:assert/strict";
import { eventually } from "./harness.mjs";
import { frame, suite } from "./suite.mjs";

const STEPS = [
  ["Mail", "Expense claims"],
  ["Preview", "receipt.pdf"],
  ["Numbers", "Ledger"],
  ["Slack", "Accounts"],
];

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
    await page.field("Cypher").fill("MATCH (p:person) RETURN p.name");
    await page.field(/^Period/).fill("24h");
    await page.field(/^Schedule/).fill("sometimes");
    page.expectFailure(/400.*pipes/);
    await page.button("Save").click();
    await page.dialog.getByRole("alert").waitFor();
    await page.accessible();
    await page.field(/^Schedule/).fill("0 9 1 1 *");
    await page.button("Save").click();

    const row = page.getByRole("listitem", { name: "people" });
    const press = (name) => row.getByRole("button", { name, exact: true }).last().click();
    await press("Run now");
    await page.sees("Maya Chen", page.dialog);
    await press("Close");
    await row.getByRole("switch").click();
    await eventually(async () => assert.equal((await server.api("/pipes/people")).enabled, false));
    await row.getByText("Next:").waitFor({ state: "detached" });

    await press("Edit");
    await page.field(/^Schedule/).fill("0 7 1 1 *");
    await press("Save");
    await page.sees("07:00", row);
    const { enabled, query } = await server.api("/pipes/people");
    assert.deepEqual([enabled, query.trim()], [false, "MATCH (p:person) RETURN p.name"]);

    await press("Delete");
    await page.dialog.getByRole("button", { name: "Delete" }).click();
    await row.waitFor({ state: "detached" });
  });
});
