// Speed and the mural say what they have measured.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { story } from "./story.js";
import { file, kernel } from "./support.js";

const FILTER = (
  term,
) => `void filter(int n, int k, const float *restrict x, const float *restrict w, float *restrict y) {
  for (int i = 0; i < n - k; i++)
    for (int j = 0; j < k; j++)
      y[i] += ${term};
}`;

async function setSizes(v, sizes) {
  for (const [name, size] of Object.entries(sizes))
    await v.page.getByLabel(name, { exact: true }).fill(String(size));
  await v.keys("Enter");
}

async function time(v) {
  await v.press("Time it");
  await v.page.locator("#time:enabled").waitFor();
  return v.text("#speed > *");
}

story(
  "the usual sizes make the loops run, and each result is kept with its step",
  () => [file("filter.c", FILTER("w[j] * x[i + j]"))],
  async (v) => {
    for (const tab of ["Picture", "Mural", "Speed"]) {
      await v.press(tab);
      const [n, k] = await Promise.all(
        ["n", "k"].map((it) => v.page.getByLabel(it, { exact: true }).inputValue()),
      );
      assert.ok(k >= 2 && n - k >= 2, `${tab}: ${n}, ${k}`);
    }
    await setSizes(v, { n: 100, k: 100 });
    assert.match(await time(v), /Not timed: nothing runs at these sizes/);
    await setSizes(v, { n: 20000, k: 100 });
    assert.match(await time(v), /^The original loops, both times/);

    await v.write("interchange(S0.j, i);\nreverse(S0.i);\nreverse(S0.j);\n");
    assert.match(await time(v), /Not timed: only a legal step can be timed/);
    await v.page.locator("#step").fill("1");
    assert.match(
      await time(v),
      /same bits[^]*Shown now[^]*Step 1 of 3 · 1 directive\s+interchange\(S0.j, i\);$/,
    );

    await v.write("");
    await v.reload();
    await v.press("Speed");
    assert.equal(await v.count("#speed article"), 2);
    await v.press("Restore this script");
    assert.match(await v.text("#reason"), /Step 1 of 3/);
    file("filter.c", FILTER("w[j] + x[i + j]"));
    await v.sees("#speed article", /The source has changed since/);
  },
);

const CENTRED = `subroutine blur(n, r, w, x, y)
  integer :: n, r, i, d
  real(8) :: w(-r:r), x(1 - r:n + r, 1 - r:n + r), y(n)
  do i = 1, n
    do d = -r, r
      y(i) = y(i) + w(d) * x(i + d, i)
    end do
  end do
end subroutine
`;
story(
  "subscripts stay inside the arrays that are made up",
  () => [file("centred.f90", CENTRED)],
  async (v) => {
    await v.press("Speed");
    await setSizes(v, { n: 1000, r: 300 });
    assert.match(await time(v), /same bits[^]*so that no subscript is negative/);
  },
);

/** The processes that descend from one. */
function descendants(pid) {
  const children = spawnSync("pgrep", ["-P", pid], { encoding: "utf8" }).stdout.split("\n").filter(Boolean);
  return children.flatMap((child) => [child, ...descendants(child)]);
}

story(
  "a timing blocks nothing, and cancelling it ends its program",
  () => [kernel("gemm.c")],
  async (v) => {
    const named = (pids) =>
      spawnSync("ps", ["-o", "stat=,comm=", "-p", pids.join()], { encoding: "utf8" }).stdout;
    await v.press("Speed");
    await setSizes(v, { ni: 3000, nj: 3000, nk: 3000 });
    await v.press("Time it");
    let pids;
    while (!named((pids = descendants(v.server.pid))).includes("caller")) await setTimeout(100);

    await v.press("Picture");
    await v.clickAxis("0");
    assert.match(await v.text("#verdict"), /Parallel: i/);
    await v.press("Speed");
    assert.match(await v.text("#speed"), /^Timing @gemm 0: the source's order/);
    await v.press("Cancel");
    await v.page.locator("#time:enabled").waitFor();
    for (let tries = 0; /^[^Z]\S* +\S/m.test(named(pids)); await setTimeout(100))
      assert.ok(++tries < 200, named(pids));
    assert.equal(await v.text("#speed"), "");
  },
);

story(
  "the mural has a time axis, names its cells, and says if it is a part",
  () => [kernel("gemm.c")],
  async (v) => {
    await v.press("Accesses");
    await v.page
      .locator("#accesses figure", { hasText: "B[k][j]" })
      .locator(".link")
      .nth(13)
      .dispatchEvent("pointerenter");
    assert.equal(await v.text("#status"), "S1(i=0, k=2, j=3) reads B[2][3]");

    await v.press("Mural");
    await setSizes(v, { ni: 2, nj: 2, nk: 2 });
    assert.match(await v.text("#mural h3"), /40 accesses, \d+ miss(es)? \([\d.]+%\)$/);
    assert.deepEqual((await v.page.locator(".ruler").first().locator("span").allInnerTexts()).slice(0, 3), [
      "0",
      "10",
      "20",
    ]);
    const [canvas, band] = [v.page.locator("canvas"), v.page.locator(".bands div", { hasText: "C" })];
    const [{ x, width }, { y, height }] = [
      await canvas.first().boundingBox(),
      await band.first().boundingBox(),
    ];
    await v.page.mouse.move(x + (width * 3.5) / 40, y + (height * 1.5) / 4);
    await v.sees("#status", "Access 4: S0(i=0, j=1) writes C[0][1], a hit.");

    await setSizes(v, { ni: 1000, nj: 1000, nk: 1000 });
    assert.match(
      await v.text("#mural h3"),
      /in the first \d+ values of each loop, of about 4 billion accesses in all/,
    );
  },
);
