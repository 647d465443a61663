import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { eventually } from "./harness.mjs";
import { suite } from "./suite.mjs";

const SPELLINGS = JSON.parse(readFileSync(new URL("citations.json", import.meta.url), "utf8"));

async function ask(page, question) {
  await page.open("#/ask");
  await page.field("Question").fill(question);
  await page.button("Ask").click();
}

const links = (within) =>
  within.locator("a.citation").evaluateAll((all) => all.map((it) => it.getAttribute("aria-label")));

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
      firefox: true,
    },
  );

  test(
    "links only what the server confirmed, and shows its warning",
    async ({ page, server }) => {
      await ask(page, "What is PR 882 waiting for, and how many approvals does money need?");
      await page.sees("not shown (frame 122, frame 9999, utterance 9999)");
      const cited = await links(page.locator(".prose").first());
      assert.deepEqual(
        cited.map((name) => name.split(" ")[0]),
        ["frame", "utterance"],
      );
      await page.accessible();
      await page.link(cited[1]).first().click();
      await page.sees("needs two approvals", page.dialog);
      await page.keyboard.press("Escape");

      await server.api("/forget", { matching: "approvals", yes: true });
      await page.getByRole("list", { name: "Sources" }).waitFor({ state: "detached" });
    },
    {
      model(request) {
        const frame = request.match(/pull\/882.*?· frame (\d+)/)[1];
        const utterance = request.match(/before ten\. \[utterance (\d+)/)[1];
        return `Frame ${frame}, but not frames 122 and 9999. [utterance ${utterance}] [Utterance 9999]`;
      },
    },
  );

  test("reads a citation in every spelling that the server reads", async ({ page }) => {
    // The reply is replaced, so that every id counts as confirmed.
    const ids = Array.from({ length: 120 }, (_, id) => id);
    await page.route("**/ask", async (route) => {
      const reply = await (await route.fetch()).json();
      const [citations, cited_utterances] = ["frame", "utterance"].map((kind) =>
        ids.map((id) => ({ [kind]: id })),
      );
      const answer = SPELLINGS.map(([text]) => text).join("\n\n");
      await route.fulfill({ json: { ...reply, answer, citations, cited_utterances } });
    });
    await ask(page, "Anything?");
    await page.sees("It waits");
    for (const [index, [text, frames, utterances]] of SPELLINGS.entries()) {
      const expected = [
        ...frames.map((id) => `frame ${id}`),
        ...utterances.map((id) => `utterance ${id}`),
      ];
      const paragraph = page.locator(".prose").first().locator("p").nth(index);
      assert.deepEqual(await links(paragraph), expected, text);
      assert.equal(await paragraph.textContent(), text.replace(/[*`]/g, ""));
    }
  });

  test("Cancel ends the server's call to the model", async ({ page, server }) => {
    const calls = [];
    const model = createServer((request, response) => {
      const call = { closed: false };
      response.on("close", () => Object.assign(call, { closed: true }));
      request.resume();
      calls.push(call);
    });
    await once(model.listen(0, "127.0.0.1"), "listening");
    try {
      const ask_base_url = `http://127.0.0.1:${model.address().port}/v1`;
      await server.api("/settings", { ask_provider: "llama.cpp", ask_base_url, llm_timeout: 3600 });
      await ask(page, "What is PR 882 waiting for?");
      await eventually(() => assert.deepEqual(calls, [{ closed: false }]));
      await page.link("Home").click();
      await page.link("Ask").click();
      await page.button("Cancel").click();
      await eventually(() => assert.deepEqual(calls, [{ closed: true }]));
      assert.equal((await server.api("/llm/status")).last_llm_error, null);
      assert.equal(await page.getByRole("alert").count(), 0);
    } finally {
      model.closeAllConnections();
      model.close();
    }
  });
});
