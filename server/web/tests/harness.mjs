// A real `chronicle serve` in a scratch home, and a real browser that fails a test on any
// console error, policy violation or request that leaves the server.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import axe from "axe-core";
import { chromium, firefox } from "playwright-core";

const repository = fileURLToPath(new URL("../../../", import.meta.url));
const target = process.env.CARGO_TARGET_DIR ?? join(repository, "target");
export const TOOLS = join(target, "tools");
export const CHRONICLE = process.env.CHRONICLE_BIN ?? join(target, "debug", "chronicle");

/** In milliseconds. It only turns a hang into a failure. */
const PATIENCE = Number(process.env.WEB_PATIENCE ?? 90_000);

/** The two clocks differ, and neither is UTC, so a time on the wrong one shows. */
export const SERVER_ZONE = "America/Los_Angeles";
export const BROWSER_ZONE = "Asia/Kolkata";

function findBrowser(variable, names, onMac) {
  const folders = process.env.PATH.split(delimiter);
  const found = [
    process.env[variable],
    ...names.flatMap((name) => folders.map((folder) => join(folder, name))),
    `/Applications/${onMac}`,
  ].find((path) => path && existsSync(path));
  assert(found, `found no ${names[0]}; set ${variable} to its path`);
  return found;
}

export function launch() {
  return chromium.launch({
    executablePath: findBrowser(
      "CHROMIUM",
      ["chromium", "chromium-browser", "google-chrome"],
      "Google Chrome.app/Contents/MacOS/Google Chrome",
    ),
    args: ["--disable-gpu", "--disable-quic"],
    timeout: PATIENCE,
  });
}

/** Starts the installed Firefox, which Playwright drives through WebDriver BiDi. */
export async function launchFirefox() {
  // Firefox writes to the home folder even when it is given a profile.
  const home = mkdtempSync(join(tmpdir(), "chronicle-firefox-"));
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath: findBrowser(
      "FIREFOX",
      ["firefox", "firefox-esr"],
      "Firefox.app/Contents/MacOS/firefox",
    ),
    env: { PATH: process.env.PATH, HOME: home },
    timeout: PATIENCE,
  });
  process.once("exit", () => rmSync(home, { recursive: true, force: true }));
  return browser;
}

/** A terminal with some text in it, for a recording to see. */
const TERMINAL = `xterm -fa 'DejaVu Sans Mono' -fs 16 -T 'Quarterly ledger' -e sh -c 'echo invoices are ready; exec cat' & exec "$@"`;

/**
 * Starts a server that inherits only PATH: no display, bus, key, token or client configuration.
 * With `desktop` it runs on a private one.
 */
export async function serve(variables = {}, desktop = false) {
  const folder = mkdtempSync(join(tmpdir(), "chronicle-web-"));
  const home = variables.CHRONICLE_HOME ?? join(folder, "chronicle");
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    TZ: SERVER_ZONE,
    CHRONICLE_HOME: home,
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(folder, "no-bus")}`,
    ...variables,
  };
  const wrapper = desktop
    ? ["bash", join(repository, "tests/desktop.sh"), "sh", "-c", TERMINAL, "sh"]
    : [];
  const [program, ...words] = [...wrapper, CHRONICLE, "serve", "--port", "0"];
  const child = spawn(program, words, {
    cwd: folder,
    env,
    detached: desktop,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const ended = once(child, "exit");
  const silent = new Promise((resolve) => child.stderr.once("close", resolve));
  let log = "";
  const url = await new Promise((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      log += chunk;
      const address = log.match(/Serving on (\S+) /)?.[1];
      if (address) resolve(address);
    });
    ended.then(() => reject(new Error(`serve ended: ${log}`)), reject);
  });
  async function api(path, body, method = body ? "POST" : "GET") {
    const headers = { Connection: "close", "X-Chronicle-UI": "1" };
    if (env.CHRONICLE_TOKEN) headers.Authorization = `Bearer ${env.CHRONICLE_TOKEN}`;
    const response = await fetch(url + path, {
      method,
      headers,
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    assert(response.ok, `${path}: ${text}`);
    return JSON.parse(text);
  }
  async function stop() {
    if (child.exitCode === null && child.signalCode === null)
      process.kill(desktop ? -child.pid : child.pid);
    await ended;
    // The desktop may end before the server on it has stored its last frames.
    await Promise.race([silent, sleep(10_000, null, { ref: false })]);
    child.stderr.destroy();
    await rm(folder, { recursive: true, force: true, maxRetries: 10 });
  }
  return {
    url,
    pid: child.pid,
    env,
    api,
    stop,
    rows: async (query) => (await api("/query", { query })).rows,
  };
}

/** A page with no cookies or storage, with helpers. `page.faults` collects what must not happen. */
export async function visit(browser, server, options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1360, height: 900 },
    locale: "en-GB",
    timezoneId: BROWSER_ZONE,
    reducedMotion: "reduce",
    permissions: browser.browserType() === chromium ? ["clipboard-read", "clipboard-write"] : [],
    ...options,
  });
  context.setDefaultTimeout(PATIENCE);
  // While working on the UI, this saves building the binary after each change.
  const assets = process.env.WEB_ASSETS;
  if (assets)
    await context.route("**/assets/*", (route) =>
      route.fulfill({ path: join(assets, basename(route.request().url())) }),
    );
  const page = await context.newPage();
  const [faults, expected] = [[], []];
  let loads = 0;
  page.on("console", (message) => {
    const text = `${message.text()} ${message.location().url}`;
    if (message.type() === "error" && !expected.some((pattern) => pattern.test(text)))
      faults.push(text);
  });
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("request", (request) => {
    if (!/^(data|blob):/.test(request.url()) && !request.url().startsWith(server.url))
      faults.push(`requested ${request.url()}`);
  });
  return Object.assign(page, {
    faults,
    /** Chromium itself logs each reply with an error status. */
    expectFailure: (pattern) => expected.push(pattern),
    async open(address) {
      // A query string of its own makes it a fresh load, not a move within the page.
      await page.goto(`${server.url}/${address.startsWith("?") ? "" : `?${++loads}`}${address}`);
      await page.settled();
    },
    /** Waits until nothing is loading, for several frames on end. */
    async settled() {
      await page.locator("h1").waitFor();
      await page.evaluate(async () => {
        for (let calm = 0; calm < 4; ) {
          await new Promise(requestAnimationFrame);
          calm = document.querySelector("[aria-busy=true]") ? 0 : calm + 1;
        }
      });
    },
    button: (name) => page.getByRole("button", { name, exact: true }),
    link: (name) => page.getByRole("link", { name, exact: typeof name === "string" }),
    field: (name) => page.getByLabel(name, { exact: typeof name === "string" }),
    region: (name) => page.getByRole("region", { name, exact: typeof name === "string" }),
    dialog: page.getByRole("dialog"),
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    copied: (text) =>
      eventually(async () =>
        assert.equal(await page.evaluate(() => navigator.clipboard.readText()), text),
      ),
    /** The name and text of the file that a click saves. */
    async download(locator) {
      const [file] = await Promise.all([page.waitForEvent("download"), locator.click()]);
      return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
    },
    async accessible() {
      await page.settled();
      if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() =>
        window.axe.run({ preload: false, resultTypes: ["violations"] }),
      );
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      assert.deepEqual(
        serious.flatMap(({ id, nodes }) =>
          nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
        ),
        [],
        page.url(),
      );
    },
    /** Each node of the drawn graph, with its place on the screen. */
    drawnNodes: () =>
      page.locator(".network").evaluate((host) => {
        const { left, top } = host.getBoundingClientRect();
        const { cy } = host._cyreg;
        return cy.nodes().map((node) => ({
          name: node.data("name"),
          colour: node.data("colour"),
          size: node.data("size"),
          x: left + node.renderedPosition().x,
          y: top + node.renderedPosition().y,
          box: { ...node.renderedBoundingBox() },
          fontSize: node.numericStyle("font-size") * cy.zoom(),
        }));
      }),
  });
}

/** Polls until `check` stops throwing. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE; ; ) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((wake) => setTimeout(wake, 100));
    }
  }
}

/** How many pairs of the drawn nodes cover each other, labels included. */
export function overlaps(nodes) {
  const meet = (a, b) => a.x1 < b.x2 && b.x1 < a.x2 && a.y1 < b.y2 && b.y1 < a.y2;
  return nodes.flatMap(({ box }, index) =>
    nodes.slice(index + 1).filter((other) => meet(box, other.box)),
  ).length;
}
