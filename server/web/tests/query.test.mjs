import assert from "node:assert/strict";
import { eventually, overlaps } from "./harness.mjs";
import { suite } from "./suite.mjs";

async function write(page, query) {
  await page.field("Cypher query").press("ControlOrMeta+a");
  await page.keyboard.type(query);
  await page.keyboard.press("Escape");
}

async function run(page, query) {
  await write(page, query);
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
    await page.button("Open in the editor").click();
    await page.sees("($task, null, null, $budget)", page.field("Cypher query"));
    await page.getByRole("cell", { name: "Task: finish Maya's Acme export" }).waitFor();
  });

  test("Enter starts a line, Tab completes, and a run closes the popup", async ({ page }) => {
    await page.open("#/query");
    const [editor, popup] = [page.field("Cypher query"), page.getByRole("listbox")];
    await editor.press("ControlOrMeta+a");
    await editor.pressSequentially("WITH 1 AS secs");
    await page.keyboard.press("Enter");
    await editor.pressSequentially("RETURN secs");
    await popup.waitFor();
    await page.keyboard.press("ControlOrMeta+Enter");
    await page.sees("1 row", page.region("Result"));
    assert.equal(await popup.count(), 0);
    await page.keyboard.press("Control+Space");
    await popup.waitFor();
    await page.keyboard.press("Enter");
    await editor.pressSequentially("LIMI");
    await page.getByRole("option", { name: /^LIMIT/ }).waitFor();
    // CodeMirror ignores keys for a moment after its popup opens.
    await eventually(async () => {
      await editor.press("Tab");
      assert.equal(await editor.innerText(), "WITH 1 AS secs\nRETURN secs\nLIMIT");
    });
  });

  test("keeps a draft in memory, until anything is forgotten", async ({ page, server }) => {
    await page.open("#/query?q=RETURN+1");
    const editor = page.field("Cypher query");
    await write(page, "RETURN 'Maya Chen'");
    await page.field("Parameters as JSON").fill('{"a": 1}');
    await page.link("Ask").click();
    await page.goBack();
    await page.sees("Maya Chen", editor);
    await page.link("Time in each app").click();
    await page.link("Back to your draft").click();
    await page.sees("Maya Chen", editor);
    await page.link("Ask").click();
    await page.link("Query").click();
    await page.sees("Maya Chen", editor);
    assert.equal(await page.field("Parameters as JSON").inputValue(), '{"a": 1}');
    assert.doesNotMatch(
      await page.evaluate(() => JSON.stringify([localStorage, sessionStorage])),
      /Maya/,
    );

    await page.link("Time in each app").click();
    await page.region("Result").waitFor();
    await server.api("/forget", { matching: "Maya Chen", yes: true });
    await page.link("Back to your draft").waitFor({ state: "detached" });
    await page.region("Result").waitFor({ state: "detached" });
  });

  test(
    "saves, edits, renames and deletes a query of one's own",
    async ({ page, server }) => {
      const own = () =>
        server.rows(
          "CALL db.queries() YIELD name, builtin, signature, description WHERE NOT builtin RETURN signature, description",
        );
      const save = () => page.dialog.getByRole("button", { name: "Save" });
      await page.open("#/query");
      await write(page, "RETURN $n + 1 AS next, '$price' AS unit");
      await page.field("Parameters as JSON").fill('{"n": 1}');
      await page.button("Save").click();
      await page.field("Name").fill("get_context");
      await page.sees("already a query of that name");
      assert(await save().isDisabled());
      await page.field("Name").fill("one more");
      await page.field("Description").fill("Maya's (AS ever)");
      await page.field("Default of $n").fill("41");
      await page.accessible();
      await save().click();
      await page.region("one more").waitFor();
      await page.button("Run").click();
      await page.getByRole("cell", { name: "42" }).waitFor();

      for (const name of ["one more", "two_more"]) {
        await page.button("Edit").click();
        await page.sees(/^RETURN \$n \+ \d AS next/, page.field("Cypher query"));
        await write(page, "RETURN $n + 2 AS next");
        await page.button("Save").click();
        await page.field("Name").fill(name);
        await save().click();
        await page.sees("$n + 2", page.field(`Source of ${name}`));
      }
      assert.deepEqual(await own(), [["two_more($n :: INTEGER = 41)", "Maya's (AS ever)"]]);
      await page.button("Delete").click();
      await page.dialog.getByRole("button", { name: "Delete" }).click();
      await page.link("two_more").waitFor({ state: "detached" });
      assert.deepEqual(await own(), []);
    },
    { firefox: true },
  );

  test("sends a stored query's fields as typed values, on the browser's clock", async ({
    page,
    server,
  }) => {
    const query = `CREATE QUERY typed($count :: INTEGER, $twice = $count * 2, $note = '$count', $who = null,
      $share :: FLOAT = 0, $since :: ZONED DATETIME = null, $day :: DATE = null, $long :: DURATION = null,
      $on :: BOOLEAN = false, $names :: LIST<STRING> = [], $scope :: MAP = null)
      AS RETURN [$count, $twice, $note, $who, $share, $since.epochSeconds, $day.month, $long.minutes, $on, $names, $scope] AS all`;
    await server.api("/query", { query, write: true });
    await page.open("#/query?stored=typed");
    const field = (name) => page.field(new RegExp(`^\\$${name}`));
    await field("count").fill("1,5");
    await page.button("Run").click();
    await page.sees("This must be a whole number", page.getByRole("alert"));
    await page.accessible();
    const typed = {
      count: "1,000",
      who: "Maya",
      share: "2.5",
      since: "2026-03-02T09:00",
      day: "2026-03-02",
      long: "1h 30m",
      names: "O'Neil, Jo\nLuis",
      scope: '{"a": 1}',
    };
    for (const [name, text] of Object.entries(typed)) await field(name).fill(text);
    await field("on").selectOption("Yes");
    await page.button("Run").click();
    const since = Date.parse("2026-03-02T09:00+05:30") / 1000;
    assert.equal(
      await page.getByRole("cell").innerText(),
      `[1000, 2000, "$count", "Maya", 2.5, ${since}, 3, 90, true, ["O'Neil, Jo", "Luis"], {a: 1}]`,
    );
    const untyped =
      "CREATE QUERY untyped($since) AS RETURN toString(datetime($since).epochSeconds)";
    await server.api("/query", { query: untyped, write: true });
    await page.open("#/query?stored=untyped");
    await field("since").fill(typed.since);
    await page.button("Run").click();
    await page.sees(String(since), page.getByRole("cell"));
  });

  test("shows an edge's properties in the table and the CSV", async ({ page, server }) => {
    await server.api("/query", {
      query: "CREATE (:Note {name: 'a', n: 1})-[:cites {page: 7}]->(:Note)",
      write: true,
    });
    await page.open("#/query?q=MATCH+(a:Note)-[c]->()+RETURN+a,c");
    await page.field("Table").check();
    await page.getByRole("cell", { name: "[:cites {page: 7}]" }).waitFor();
    const { text } = await page.download(page.button("CSV"));
    assert.equal(text.split("\r\n")[1], '"(:Note {n: 1, name: ""a""})","[:cites {page: 7}]"');
  });

  test("a graph of 100 nodes has legible names that do not overlap, and more on zooming in", async ({
    page,
    server,
  }) => {
    const query = `UNWIND range(0, 99) AS n CREATE (note:Note {name: 'A rather long name, number ' + toString(n)})
      WITH collect(note) AS notes UNWIND range(1, 99) AS n WITH notes[n] AS a, notes[n / 4] AS b CREATE (a)-[:cites]->(b)`;
    await server.api("/query", { query, write: true });
    await page.open("#/query?q=MATCH+p=(:Note)-->()+RETURN+p");
    const named = async () => {
      await page.settled();
      return page.locator(".network").evaluate(({ _cyreg: { cy } }) =>
        cy
          .nodes()
          .filter((node) => node.style("label") !== "")
          .map((node) => {
            // Cytoscape pads a caption's box by a few pixels.
            const { x1, x2, y1, y2 } = node.renderedBoundingBox({ includeNodes: false });
            return {
              box: { x1: x1 + 2, x2: x2 - 2, y1: y1 + 2, y2: y2 - 2 },
              fontSize: node.numericStyle("font-size") * cy.zoom(),
            };
          }),
      );
    };
    const first = await named();
    assert(first.length >= 30, `${first.length} names`);
    assert(first.every(({ fontSize }) => fontSize > 10.5));
    assert.equal(overlaps(first), 0);
    for (let step = 0; step < 3; step++) await page.button("Zoom in").click();
    assert.equal((await named()).length, 100);
  });
});
