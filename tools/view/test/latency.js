// Times the page: from a move of the pointer to the frame with its shadow, and from a click to the drawn mural.

import { Viewer, file, kernel, launch } from "./support.js";

const NEST = `
void five(long n, double A[restrict n][n][n], double B[restrict n][n][n], double C[restrict n][n][n],
          double D[restrict n][n][n], double E[restrict n][n][n]) {
  for (long i = 1; i < n; i++)
    for (long j = 1; j < n; j++)
      for (long k = 1; k < n; k++) {
        A[i][j][k] = A[i - 1][j][k] + E[i][j - 1][k];
        B[i][j][k] = A[i][j][k - 1] * B[i][j - 1][k];
        C[i][j][k] = B[i - 1][j - 1][k] + A[i][j][k - 1];
        D[i][j][k] = C[i][j][k - 1] - D[i][j][k - 1];
        E[i][j][k] = D[i - 1][j][k] + C[i][j - 1][k - 1];
      }
}`;

/** The milliseconds from each event of a kind to the first frame after `selector` has changed. */
function record(page, kind, selector) {
  return page.evaluate(
    ([kind, selector]) => {
      let start = null;
      window.delays = [];
      addEventListener(kind, (event) => (start = event.timeStamp), true);
      new MutationObserver(() => {
        const from = start;
        start = null;
        if (from !== null) requestAnimationFrame(() => window.delays.push(performance.now() - from));
      }).observe(document.querySelector(selector), { childList: true });
    },
    [kind, selector],
  );
}

async function report(what, page) {
  const delays = (await page.evaluate(() => window.delays)).sort((a, b) => a - b);
  const [median, slowest] = [delays[delays.length >> 1], delays.at(-1)].map((it) => it.toFixed(0));
  console.log(`${what}: median ${median} ms, slowest ${slowest} ms, of ${delays.length}`);
}

const browser = await launch();

const nest = await Viewer.open(browser, [file("five.c", NEST)]);
await nest.choose("feel", "free");
await record(nest.page, "pointermove", "#status");
const pitch = await nest.pitch();
for (const statement of [0, 1, 2, 3, 4]) {
  await nest.part(`label S${statement}`).hover();
  const grips = [await nest.dot(statement, 0), await nest.centre(nest.handle(`S${statement}`, "top right"))];
  for (const [x, y] of grips.reverse()) {
    await nest.page.mouse.move(x, y);
    await nest.page.keyboard.down("Shift");
    await nest.page.mouse.down();
    // Each place is new, so that no answer comes from the page's memory.
    for (let step = 1; step <= 6; step++) {
      await nest.page.mouse.move(x + step * pitch, y + (step % 2) * pitch);
      await nest.settle();
    }
    await nest.keys("Escape");
    await nest.page.mouse.up();
    await nest.page.keyboard.up("Shift");
  }
}
await report("drag, five statements three deep", nest.page);
await nest.close();

const product = await Viewer.open(browser, [kernel("gemm.c")]);
await product.press("Ask the optimizer");
await product.press("Mural");
await record(product.page, "change", ".patterns");
for (const size of [64, 65, 66, 67, 68]) {
  await product.page.locator("#sizes input").first().fill(String(size));
  await product.keys("Enter");
}
await report(`two murals of ${/[\d,]+ accesses/.exec(await product.text("#mural h3"))}`, product.page);
await product.close();

await browser.close();
