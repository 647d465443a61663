import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { CHRONICLE, eventually, SERVER_ZONE } from "./harness.mjs";
import { EMPTY, frame, suite } from "./suite.mjs";

/** Returns the text that an agent gets from `get_context` over MCP. */
async function agentsPack(server, input, ...flags) {
  const agent = spawn(CHRONICLE, ["mcp", ...flags], {
    env: server.env,
    stdio: ["pipe", "pipe", "ignore"],
  });
  const send = (message) =>
    agent.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const ended = once(agent, "exit");
  const clientInfo = { name: "test", version: "1" };
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo };
  send({ id: 1, method: "initialize", params });
  send({ method: "notifications/initialized" });
  send({ id: 2, method: "tools/call", params: { name: "get_context", arguments: input } });
  for await (const line of createInterface(agent.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    agent.stdin.end();
    await ended;
    return result.content[0].text;
  }
}

const line = (page, text) =>
  page.getByRole("list", { name: "Lines of the pack" }).locator("> li", { hasText: text });
const reasons = (page, text) => line(page, text).getByRole("listitem").allInnerTexts();

suite("What agents see", (test) => {
  test("is the text that MCP gives, for any budget and profile, on the server's clock", async ({
    page,
    server,
  }) => {
    await server.api("/profiles/editor", { apps: ["Code"] });
    const task = "finish the Acme export";
    /** A pack names the minute, so the two may have to be made again. */
    const equalsAgents = (budget, ...flags) =>
      eventually(async () => {
        await page.button("Show").click();
        await page.settled();
        const text = await page.locator("pre").textContent();
        assert.equal(text, await agentsPack(server, { task, budget }, ...flags));
        return text;
      });
    await page.open("#/pack");
    await page.sees(`on Chronicle’s clock (${SERVER_ZONE})`);
    await page.field("Task").fill(task);
    await page.field("Raw").check();
    const whole = await equalsAgents(2000);
    assert.match(whole, /UTC-0[78]:00.*Google Chrome/s);
    await page.button("Copy").click();
    await page.copied(whole);

    await page.field("Budget in tokens").fill("450");
    await page.field("Profile").selectOption("editor");
    assert.doesNotMatch(await equalsAgents(450, "--profile", "editor"), /Google Chrome/);
    await page.sees(/of 450 tokens/);
  });

  test(
    "says why each quote was chosen, and opens it at its line",
    async ({ page, server }) => {
      const at = (minute) => new Date(Date.UTC(2025, 2, 3, 9, minute)).toISOString();
      const say = (minute, text) => ({
        type: "transcript",
        ts: at(minute),
        duration: 5,
        meeting: "Call",
        speaker: minute % 2 ? "Ingrid Olsen" : "Luis Ortega",
        text,
      });
      const windows = [
        ["Notes", "Orchard", "The quince harvest starts on Monday at the north wall."],
        ["Preview", "Ladders", "Hire two tall ladders from the village shop."],
      ];
      await server.api("/add", [
        ...Array.from({ length: 12 }, (_, n) => frame(at(n), 60, ...windows[n % 2])),
        say(120, "We should plan the quince harvest together this time."),
        say(121, "Bring every basket that you own, even the small ones."),
      ]);
      await server.api("/memories", { text: "A quince bruises easily" });
      await page.open("#/pack?task=quince harvest");
      await page.accessible();
      assert.match((await reasons(page, "north wall"))[0], /^Matches “quince” and “harvest”/);
      assert.deepEqual(await reasons(page, "tall ladders"), [
        "Part of the work that best fits the task",
      ]);
      assert.match((await reasons(page, "bruises"))[0], /^Mentions “quince”/);

      await line(page, "north wall").getByRole("link").click();
      assert.equal(await page.dialog.locator("mark.quoted").innerText(), windows[0][2]);
      await page.button("Close").click();

      await page.open("#/pack?task=plan together");
      assert((await reasons(page, "every basket")).includes("Near a match in the same document"));
      await line(page, "every basket").getByRole("link").click();
      await page.sees("every basket", page.dialog.locator("[aria-current]"));

      await page.open("#/pack?task=zeppelin");
      await page.sees("Nothing has the task’s words");
      assert.deepEqual(await reasons(page, "north wall"), ["Part of your latest work"]);
      await page.open("#/pack?task=what did I do on 3 March 2025");
      assert.deepEqual(await reasons(page, "north wall"), ["Part of what filled that time"]);
    },
    { ...EMPTY, firefox: true },
  );
});
