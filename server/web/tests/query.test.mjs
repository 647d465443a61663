import assert from "node:assert/strict";
import { eventually } from "./harness.mjs";
import { suite } from "./suite.mjs";

async function run(page, query) {
  await page.field("Cypher query").press("ControlOrMeta+a");
  await page.keyboard.type(query);
  await page.keyboard.press("Escape");
  await page.button("Run").click();
}

suite("Query", (test) => {
  test("colours and completes, and runs from the keyboard", async ({ page }) => {
    await page.open("#/query");
    const editor = page.field("Cypher query");
    await editor.press("ControlOrMeta+a");
    for (const [typed, offered] of [
      ["MATCH (f:fi", "file"],
      [")-[:th", "then"],
      ["]->(g) RETURN DISTINCT f.nam", "name"],
    ]) {
      await editor.pressSequentially(typed);
      await page
        .getByRole("option", { name: new RegExp(`^${offered}`) })
        .first()
        .click();
    }
    assert.equal(await editor.innerText(), "MATCH (f:file)-[:then]->(g) RETURN DISTINCT f.name");
    const colour = (word) =>
      editor.getByText(word, { exact: true }).evaluate((span) => getComputedStyle(span).color);
    assert.equal(await colour("then"), await colour("file"));
    assert.notEqual(await colour("then"), await colour("MATCH"));
    await page.keyboard.press("ControlOrMeta+Enter");
    await page.getByRole("cell", { name: "export.ts", exact: true }).waitFor();
  });

  test("marks an error at its place, after text of any script", async ({ page }) => {
    page.expectFailure(/400.*query/);
    await page.open("#/query");
    await run(page, "MATCH (file:file) WHERE file.name <> '导出😀'\nRETURN fil.name");
    await page.sees("did you mean `file`?", page.getByRole("alert"));
    assert.equal(await page.locator(".cm-lintRange-error").innerText(), "fil");
    await page.accessible();
  });

  test("every example runs, and nodes show as a graph or a table", async ({ page }) => {
    await page.open("#/query");
    const examples = page.locator("a[href^='#/query?q=']");
    for (const example of await examples.all()) {
      await example.click();
      await page.settled();
      await page.sees(/^[1-9]\d* rows? ·/, page.region("Result"));
    }
    await page.link("Where you go from a file").click();
    await eventually(async () =>
      assert((await page.drawnNodes()).some(({ name }) => name === "export.ts")),
    );
    await page.field("Table").check();
    await page.button("export.ts").first().click();
    await page.sees("file:billing/export.ts", page.dialog);
  });

  test("takes parameters, and gives exact CSV that a spreadsheet will not run", async ({
    page,
  }) => {
    await page.open("#/query");
    await page.field("Parameters as JSON").fill('{"text": "=1+\\"1\\"", "one": 1.0}');
    await run(page, "RETURN $text AS text, $one / -2 AS half, 9007199254740993 AS big");
    assert.equal(
      (await page.download(page.button("CSV"))).text,
      `"text","half","big"\r\n"'=1+""1""",-0.5,9007199254740993\r\n`,
    );
  });

  test("writes only when allowed, and never from a link", async ({ page, server }) => {
    page.expectFailure(/400.*query/);
    const notes = () => server.rows("MATCH (n:Note) RETURN count(n)");
    await page.open("#/query?q=CREATE+(:Note)");
    await page.sees("turn on “Allow writes”");
    await page.field("Allow writes").check();
    await page.button("Run").click();
    await page.sees("Nodes created: 1");
    await page.evaluate(() => location.assign("#/query?q=CREATE+(:Note+{second:true})"));
    await page.sees("turn on “Allow writes”");
    assert.deepEqual(await notes(), [[1]]);
  });

  test("shows a stored query's source, and runs it", async ({ page }) => {
    await page.open("#/query");
    await page.link("get_context").click();
    await page.sees("CREATE QUERY get_context", page.field("Source of get_context"));
    await page.field(/^\$task/).fill("finish Maya's Acme export");
    await page.field(/^\$budget/).fill("1500");
    await page.button("Run").click();
    await page.getByRole("cell", { name: "Task: finish Maya's Acme export" }).waitFor();
    await page.link("Open in the editor").click();
    await page.sees("null, null, 1500)", page.field("Cypher query"));
  });
});
