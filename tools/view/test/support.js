// Starts `kiln view`, and works its page as a person would.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const top = fileURLToPath(new URL("../../..", import.meta.url));
export const kiln = process.env.KILN ?? join(top, "target/debug/kiln");
export const kernel = (name) => join(top, "tools/bench/kernels", name);

const folder = mkdtempSync(join(tmpdir(), "kiln-view-"));
const servers = new Set();
process.on("exit", () => {
  for (const server of servers) server.kill();
  rmSync(folder, { recursive: true });
});

/** A path for the test's own use. */
export function file(name, text) {
  if (text !== undefined) writeFileSync(join(folder, name), text);
  return join(folder, name);
}

export function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath });
}

export async function serve(...words) {
  const server = spawn(kiln, ["view", "--no-open", ...words], { stdio: ["ignore", "pipe", "pipe"] });
  let complaint = "";
  server.stderr.on("data", (text) => (complaint += text));
  servers.add(server);
  const ended = once(server, "close").then(() => []);
  const [address] = await Promise.race([once(createInterface(server.stdout), "line"), ended]);
  assert.ok(address, complaint);
  return { address, pid: server.pid, stop: () => server.kill() };
}

export class Viewer {
  static async open(browser, words, options = {}) {
    return Viewer.visit(browser, await serve(...words), options);
  }

  static async visit(browser, server, options = {}) {
    const page = await browser.newPage({
      viewport: { width: 1366, height: 650 },
      reducedMotion: "reduce",
      ...options,
    });
    const viewer = Object.assign(new Viewer(), { server, page, faults: [], pending: 0 });
    page.setDefaultTimeout(60000);
    page.on("pageerror", (error) => viewer.faults.push(error.message));
    // These last for as long as nothing happens, or as long as a timing.
    const counts = (request) => Number(!/api\/(changes|time)$/.test(request.url()));
    page.on("request", (request) => {
      if (!request.url().startsWith(server.address)) viewer.faults.push(`a request for ${request.url()}`);
      viewer.pending += counts(request);
    });
    for (const end of ["requestfinished", "requestfailed"])
      page.on(end, (request) => (viewer.pending -= counts(request)));
    await page.goto(server.address);
    await viewer.loaded();
    return viewer;
  }

  async loaded() {
    await this.page.locator(".card").first().waitFor();
    await this.settle();
  }

  /** Says yes to the browser's question about unsaved changes. */
  async reload() {
    const accept = (dialog) => dialog.accept();
    this.page.on("dialog", accept);
    await this.page.reload();
    this.page.off("dialog", accept);
    await this.loaded();
  }

  async close() {
    await this.page.close();
    this.server.stop();
    assert.deepEqual(this.faults, []);
  }

  /** Waits until the page has nothing more to ask. */
  async settle() {
    for (let quiet = 0; quiet < 3; quiet = this.pending ? 0 : quiet + 1) {
      await this.page.evaluate(() => new Promise(requestAnimationFrame));
    }
  }

  /** Something in the picture, in the first projection that has it. */
  part(key) {
    return this.page.locator(`[data-key="${key}"], [data-key^="${key} "]`).first();
  }

  handle(statement, name) {
    return this.page.getByLabel(`${name} handle of ${statement}`, { exact: true }).first();
  }

  async centre(locator) {
    const { x, y, width, height } = await locator.evaluate((it) => it.getBoundingClientRect().toJSON());
    return [x + width / 2, y + height / 2];
  }

  /** The pixel of a statement's dot, counted column by column. */
  dot(statement, number) {
    return this.centre(this.page.locator(`.dots.tone-${statement}`).first().locator("circle").nth(number));
  }

  /** The distance between neighbouring iterations. */
  pitch() {
    return this.page.evaluate(
      async () => (await import(new URL("js/picture/canvas.js", location))).drawn.pitch,
    );
  }

  /** The gap before or after a nest. */
  async slot(nest, side) {
    const { x, y, width, height } = await this.page.locator(".card").nth(nest).boundingBox();
    return [side === "before" ? x - 13 : x + width + 13, y + height / 2];
  }

  /** Leaves the button down. */
  async pull(from, to, key) {
    await this.page.mouse.move(...from);
    if (key) await this.page.keyboard.down(key);
    await this.page.mouse.down();
    await this.page.mouse.move(...to, { steps: 3 });
    await this.settle();
  }

  async drag(from, to, key) {
    await this.pull(from, to, key);
    await this.page.mouse.up();
    if (key) await this.page.keyboard.up(key);
    await this.settle();
  }

  /** So many iterations to the right and up. */
  async dragBy(from, [right, up], key) {
    const pitch = await this.pitch();
    await this.drag(from, [from[0] + right * pitch, from[1] - up * pitch], key);
  }

  async dragHandle(statement, name, by, key) {
    await this.part(`label ${statement}`).hover();
    await this.dragBy(await this.centre(this.handle(statement, name)), by, key);
  }

  async clickAxis(key) {
    await this.page.mouse.click(...(await this.centre(this.part(`axis ${key}`).locator(".line"))));
    await this.settle();
  }

  async press(name) {
    await this.page.getByRole("button", { name }).first().click();
    await this.settle();
  }

  async keys(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
    await this.settle();
  }

  async write(script) {
    await this.page.locator("#script").fill(script);
    await this.settle();
  }

  async choose(id, value) {
    await this.page.locator(`#${id}`).selectOption(String(value));
    await this.settle();
  }

  text(selector) {
    return this.page.locator(selector).first().innerText();
  }

  /** Waits for what a change on disk, or a build, leads to. */
  async sees(selector, hasText) {
    await this.page.locator(selector, { hasText }).first().waitFor();
    await this.settle();
  }

  count(selector) {
    return this.page.locator(selector).count();
  }

  script() {
    return this.page.locator("#script").inputValue();
  }

  /** The script without its header and comments. */
  async directives() {
    const lines = (await this.script()).split("\n").map((line) => line.replace(/#.*/, "").trim());
    return lines.filter((line) => line.endsWith(";")).join(" ");
  }
}
