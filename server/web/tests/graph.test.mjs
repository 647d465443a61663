import assert from "node:assert/strict";
import { eventually, overlaps } from "./harness.mjs";
import { EMPTY, frame, suite } from "./suite.mjs";

suite("the graph", (test) => {
  test("colours by type, sizes by time, filters, expands and shows evidence", async ({ page }) => {
    await page.open("#/contexts/session-1/graph");
    const drawn = async () =>
      Object.fromEntries((await page.drawnNodes()).map((node) => [node.name, node]));
    const nodes = await drawn();
    assert.equal(nodes["export.ts"].colour, nodes["export.test.ts"].colour);
    assert.notEqual(nodes["export.ts"].colour, nodes["Maya Chen"].colour);
    assert(nodes["export.ts"].size > nodes["export.test.ts"].size);

    await page.mouse.click(nodes["PR 882"].x, nodes["PR 882"].y);
    await page.getByRole("heading", { name: "PR 882" }).waitFor();
    await page.getByRole("list", { name: "Evidence" }).getByRole("link").first().click();
    await page.sees("Waiting for a second review", page.dialog);
    await page.keyboard.press("Escape");

    await page.open("#/contexts/session-1/graph?types=file,person");
    await page.button("People").click();
    await eventually(async () => assert.equal((await drawn())["Maya Chen"], undefined));
    await page.link(/^export\.ts/).click();
    await page.button("Expand").click();
    await eventually(async () => assert((await drawn())["BILL-142"]));
  });

  test("shows edges of the user's own types", async ({ page, server }) => {
    const query = `MATCH (p:person {id: 'person:maya-chen'}), (t:ticket {name: 'BILL-142'})
      CREATE (p)-[:\`signed off\`]->(t)`;
    await server.api("/query", { query, write: true });
    await page.open("#/contexts/all/graph?types=person,ticket");
    const drawnTypes = () =>
      page
        .locator(".network")
        .evaluate((host) => host._cyreg.cy.edges().map((e) => e.data("name")));
    await eventually(async () => assert((await drawnTypes()).includes("signed off")));
    await page.link(/^Maya Chen/).click();
    await page.link("BILL-142 → signed off").waitFor();
  });

  test(
    "stays readable with hundreds of entities, and finds one that is not drawn",
    async ({ page, server }) => {
      const records = Array.from({ length: 300 }, (_, n) =>
        frame(
          new Date(Date.UTC(2025, 2, 3, 0, n)).toISOString(),
          60,
          "Code",
          `reconciliation_step_${n}.ts — billing`,
          `// fixes BILL-${100 + (n % 90)}`,
        ),
      );
      await server.api("/add", records);
      await page.open("#/contexts/all/graph");
      const nodes = await page.drawnNodes();
      assert(nodes.length >= 30);
      assert.equal(overlaps(nodes), 0);
      assert(nodes[0].fontSize >= 10, `labels are ${nodes[0].fontSize}px`);

      const name = "reconciliation_step_7.ts";
      assert(!nodes.some((node) => node.name === name));
      await page.field("Find an entity").fill(name);
      await page.link(`${name} File`).click();
      await eventually(async () =>
        assert((await page.drawnNodes()).some((node) => node.name === name)),
      );
    },
    EMPTY,
  );

  test(
    "is sent to the model when asked to be refined",
    async ({ page, sent }) => {
      await page.open("#/contexts/session-1/graph");
      assert.equal(sent.length, 0);
      await page.button("Refine with openai").click();
      await page.sees("gpt-4.1-mini", page.locator(".toast"));
      assert.match(sent[0], /person:maya-chen/);
    },
    { model: () => "Nothing to change." },
  );

  test("renames, merges and forgets, with undo", async ({ page, server }) => {
    const people = async () =>
      (await server.rows("MATCH (p:person) RETURN p.name ORDER BY p.name")).flat();
    const before = await people();
    const confirm = (name) => page.dialog.getByRole("button", { name, exact: true }).click();
    await page.open("#/contexts/all/graph?node=person:maya-chen");

    await page.button("Rename").click();
    await page.field(/^Name/).fill("M. Chen");
    await confirm("Rename");
    await page.getByRole("heading", { name: "M. Chen" }).waitFor();
    await page.button("Undo").click();
    await page.getByRole("heading", { name: "Maya Chen" }).waitFor();

    await page.button("Merge").click();
    await page.field(/^Into/).fill("luis");
    await page.dialog.getByRole("radio", { name: /^Luis Ortega Person/ }).check();
    await page.accessible();
    await confirm("Merge");
    await page.getByRole("heading", { name: "Luis Ortega" }).waitFor();
    assert(!(await people()).includes("Maya Chen"));
    await page.button("Back to all entities").click();
    await page.button("Edits").click();
    await confirm("Undo");
    await page.sees("Undone", page.dialog);
    assert.deepEqual(await people(), before);

    await page.open("#/contexts/all/graph?node=person:luis-ortega");
    await page.button("Forget").click();
    await confirm("Remove");
    await page.sees("Removed Luis Ortega");
    assert(!(await people()).includes("Luis Ortega"));
    await page.button("Undo").click();

    await page.link(/^Luis Ortega/).click();
    await server.api("/graph/rename", { id: "person:luis-ortega", name: "The reviewer" });
    await page.open("#/contexts/all/graph?node=person:luis-ortega");
    await page.button("Forget").click();
    await page.field(/^Delete all that mentions it/).check();
    await confirm("Review");
    await page.sees("Luis Ortega", page.dialog);
    assert((await server.api("/search?query=Ortega")).total > 0);
    await confirm("Delete for good");
    await page.sees(/^Deleted/);
    assert.equal((await server.api("/search?query=Ortega")).total, 0);
  });
});
