// A test that opens the viewer, does a whole task, and closes it.

import { execFileSync, spawnSync } from "node:child_process";
import { after, before, it } from "node:test";
import { Viewer, kiln, launch } from "./support.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

export function story(name, words, act) {
  it(name, async () => {
    const v = await Viewer.open(browser, words());
    await act(v).finally(() => v.close());
  });
}

export const run = (...words) => execFileSync(kiln, words, { encoding: "utf8", stdio: "pipe" });

/** As a user's build would. */
export function build(source, script, ...flags) {
  const [command, output] = [
    source.endsWith(".c") ? "cc" : "fc",
    flags.includes("-o") ? [] : ["-o", `${script}.o`],
  ];
  const words = [command, "--script", script, "-O3", "-fopenmp", "-c", source, ...flags, ...output];
  return spawnSync(kiln, words, { encoding: "utf8" });
}

/** Each statement of the source pane, with its line. */
export async function linesOf(v) {
  const pairs = (tags) => tags.map((it) => [it.dataset.tag, Number(it.closest("[data-line]").dataset.line)]);
  return Object.fromEntries(await v.page.locator("#source .tag").evaluateAll(pairs));
}
