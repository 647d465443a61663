import assert from "node:assert/strict";
import { suite } from "./suite.mjs";

suite("Ask", (test) => {
  test("without a model, gives the history that matches", async ({ page }) => {
    await page.open("#/ask");
    await page.sees("nothing leaves this machine");
    await page.field("Question").fill("What is PR 882 waiting for?");
    await page.keyboard.press("Enter");
    await page.sees("Waiting for a second review", page.region("What your history holds"));
    await page.accessible();
  });

  test(
    "with one, says where the question goes, and links the answer to its frames",
    async ({ page, sent }) => {
      await page.open("#/ask");
      await page.sees(/go to openai .* at http:\/\/127\.0\.0\.1/);
      await page.field("Question").fill("What is PR 882 waiting for?");
      await page.button("Ask").click();
      await page.sees("A second review");
      assert.equal(sent.length, 1);
      await page.accessible();
      await page.getByRole("list", { name: "Sources" }).getByRole("link").click();
      await page.sees("Add the Acme export #882", page.dialog);
    },
    {
      model: (request) =>
        `A second review [frame ${request.match(/pull\/882.*?· frame (\d+)/)[1]}].`,
    },
  );
});
