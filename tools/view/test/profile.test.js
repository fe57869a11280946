// The page of `kiln profile --html`.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { file, kiln, launch } from "./support.js";

const MARKUP = "</pre><img src=x onerror=alert(1)>";
const SOURCE = `#include <unistd.h>
int main(void) {
  for (volatile int i = 0; i < 2; i++) // ${MARKUP}
    for (volatile int j = 0; j < 2; j++)
      usleep(20000);
}
`;

test("a profile has bars, shows its source as text, and loads nothing else", async (context) => {
  const [program, html] = [file("naps"), file("naps.html")];
  execFileSync(kiln, ["cc", "-O2", "--instrument", file("naps.c", SOURCE), "-o", program]);
  execFileSync(kiln, ["profile", "--html", html, "--", program], { stdio: "ignore" });

  const browser = await launch();
  context.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 800, height: 600 } });
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(html).href);

  assert.deepEqual(requests, [pathToFileURL(html).href]);
  assert.match(await page.locator("h2").innerText(), /main.*naps\.c:3/s);
  assert.ok((await page.locator("pre").innerText()).includes(MARKUP));
  assert.ok((await page.locator(".before .bar").boundingBox()).width > 10);
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 800);
});
