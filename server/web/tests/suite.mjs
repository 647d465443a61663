import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, describe, it } from "node:test";
import { launch, launchFirefox, serve, visit } from "./harness.mjs";

/**
 * Tests that share a browser. Each gets a server of its own, with the demo unless it says otherwise,
 * and must end with no fault on its page. One with `firefox` runs again in Firefox.
 */
export function suite(name, define) {
  describe(name, () => {
    const browsers = new Map();
    after(() => Promise.all([...browsers.values()].map((browser) => browser.close())));
    async function run(start, body, { variables, desktop, model, view }) {
      if (!browsers.has(start)) browsers.set(start, await start());
      const mock = model && (await mockModel(model));
      const server = await serve(
        { CHRONICLE_DEMO: "1", ...mock?.variables, ...variables },
        desktop,
      );
      const page = await visit(browsers.get(start), server, view);
      try {
        await body({ page, server, sent: mock?.sent });
        assert.deepEqual(page.faults, []);
      } finally {
        mock?.close();
        await page.context().close().finally(server.stop);
      }
    }
    define((title, body, { skip, firefox, ...options } = {}) => {
      it(title, { skip }, () => run(launch, body, options));
      if (firefox) it(`${title}, in Firefox`, { skip }, () => run(launchFirefox, body, options));
    });
  });
}

export const HAS_DESKTOP = process.platform === "linux";

export const EMPTY = { variables: { CHRONICLE_DEMO: "0" } };

/** Stands in for a hosted model, on loopback. `reply` gives the text for a request. */
async function mockModel(reply) {
  const sent = [];
  const server = createServer(async (request, response) => {
    let body = "";
    for await (const chunk of request) body += chunk;
    sent.push(body);
    const message = { role: "assistant", content: reply(body) };
    response.setHeader("Content-Type", "application/json");
    response.end(JSON.stringify({ choices: [{ message, finish_reason: "stop" }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const variables = {
    OPENAI_API_KEY: "made-up-for-this-test",
    OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`,
  };
  return { sent, variables, close: () => server.close() };
}

export function frame(ts, duration, app, window, text = "") {
  return { type: "frame", ts, duration, app, window, text };
}
