import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { TOOLS } from "./harness.mjs";
import { EMPTY, suite } from "./suite.mjs";

suite("The model for search by meaning", (test) => {
  test(
    "is offered with its size and host, and shows a failure and its progress",
    async ({ page, server }) => {
      let requests = 0;
      const hub = createServer(async (request, response) => {
        if (++requests === 1) return response.writeHead(404).end();
        const file = readFileSync(join(TOOLS, "hub", request.url.replace("/resolve", "")));
        response.writeHead(200, { "Content-Length": file.length }).write(file.subarray(0, 30e6));
        if (file.length > 30e6) await once(hub, "finish");
        response.end(file.subarray(30e6));
      });
      await once(hub.listen(0, "127.0.0.1").unref(), "listening");
      const host = `127.0.0.1:${hub.address().port}`;
      await server.api("/settings", {});
      writeFileSync(join(server.env.CHRONICLE_HOME, ".env"), `HF_ENDPOINT=http://${host}`);

      await page.open("#/settings/models");
      await page.sees(`223 MB from ${host}`);
      await page.field("Model for search").selectOption("english");
      await page.button("Save").click();
      await page.sees(`91 MB from ${host}`);
      assert.equal(requests, 0);

      await page.open("#/");
      await page.button("Download the model").click();
      await page.sees("404", page.getByRole("alert"));
      await page.button("Download the model").click();
      await page.sees("30 MB of 91 MB");
      await page.accessible();
      hub.emit("finish");
      await page.sees("The model is installed");
      hub.close();
    },
    EMPTY,
  );
});
