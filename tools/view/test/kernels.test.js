// Whether real kernels can be read, in a small window.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { build, linesOf, story } from "./story.js";
import { file, kernel } from "./support.js";

/** The text of each label that names a line, with its parts joined. */
function labels(v) {
  const words = (all) =>
    all.map((it) => [...it.querySelectorAll("text")].map((it) => it.textContent).join(" "));
  return v.page
    .locator(".chip", { hasText: "line" })
    .evaluateAll(words)
    .then((all) => all.map((it) => it.replace(/\s/g, " ")));
}

const overflows = (v, id) =>
  v.page
    .locator(id)
    .evaluate((it) => ({ down: it.scrollHeight > it.clientHeight, across: it.scrollWidth > it.clientWidth }));

story(
  "attention: accumulators have their lines, and what is minor is folded",
  () => [kernel("applications/attention.c")],
  async (v) => {
    const lines = { S0: 16, S1: 18, S2: 20, S3: 21, S4: 23, S5: 16, S6: 26, S7: 27, S8: 30, S9: 32, S10: 33 };
    assert.deepEqual(await linesOf(v), lines);
    assert.equal(await v.count("#source [data-statements]:has-text('for (')"), 0);
    assert.deepEqual(await labels(v), [
      "S2 49% score = score + queries[i][d] * keys[j][d] · line 20",
      "S9 49% sum = sum + weights[i][j] * values[j][d] · line 32",
    ]);
    assert.deepEqual(await overflows(v, "#picture"), { down: false, across: false });
    assert.match(await v.text("#hidden-arrows"), /folded statements/);

    await v.page.mouse.move(...(await v.centre(v.part("axis 0,1").locator(".line"))));
    await v.sees("#status", /Loop j, sequential. With threads, it .* on peak/);

    await v.press(/^S6 /);
    assert.equal((await labels(v)).length, 3);
    await v.clickAxis("0,1");
    assert.match(await v.text("#verdict"), /Illegal: .* from S4 to S4 on peak/);
    assert.ok((await labels(v)).some((it) => it.startsWith("S4 ")) && (await v.count(".arrow.broken")) > 0);
    await v.page.locator("#fold").click();
    assert.equal((await labels(v)).length, 11);
  },
);

story(
  "stereo: the automatic script, its reasons, and the edges of the panes",
  () => [kernel("applications/stereo.c"), "--machine", "vector=32,registers=16,cores=8"],
  async (v) => {
    assert.deepEqual(await linesOf(v), { S0: 17, S1: 18, S2: 20, S3: 22, T0: 23, S4: 24, S5: 25, S6: 28 });
    await v.press("Ask the optimizer");
    assert.match(await v.text("#verdict"), /^✓ The script is legal. ∥ Parallel: y.* \(100% of the work\)/);
    assert.equal((await overflows(v, "#editor")).across, false);

    const line = v.page.locator("#lines .words", { hasText: "parallelize" }).first();
    await line.scrollIntoViewIfNeeded();
    const { x, y, width } = await line.boundingBox();
    await v.page.mouse.click(x + width - 1, y + 9);
    const before = await v.page.locator("#script").evaluate((it) => it.value.slice(0, it.selectionStart));
    assert.match(before, /\n {2}parallelize\(.*\);$/);

    const size = async () => [
      (await v.page.locator("#side").boundingBox()).width,
      (await v.page.locator("#foot").boundingBox()).height,
    ];
    const usual = await size();
    for (const [edge, right, down] of [
      ["side", -100, 0],
      ["foot", 0, 60],
    ]) {
      const [x, y] = await v.centre(v.page.locator(`#${edge}-edge`));
      await v.drag([x, y], [x + right, y + down]);
    }
    await v.reload();
    const [across, height] = await size();
    assert.ok(
      Math.hypot(usual[0] + 100 - across, usual[1] - 60 - height) < 3,
      `${usual} to ${across},${height}`,
    );
  },
);

const SUMS = `void sums(int n, float start, const float (*restrict a)[n], float *restrict y, int *restrict z) {\r
\tfloat sum;  // sum = 1\r
\tint count;\r
\tfor (int i = 0; i < n; i++) {\r
\t\tsum = start;\r
\t\tcount = 0;\r
\t\t/* sum = 2; */\r
\t\tfor (int j = 0; j < n; j++) { sum =\r
\t\t\t\tsum * a[i][j];\r
\t\t\tif (a[i][j] == 0)\r
\t\t\t\t++count;\r
\t\t}\r
\t\ty[i] = sum, z[i] = count;\r
\t}\r
}\r
`;
story(
  "so have those in a header, whatever its layout",
  () => (file("sums.h", `\ufeff${SUMS}`), [file("sums.c", '#include "sums.h"\n')]),
  async (v) => {
    assert.match(await v.text("#source-name"), /sums.h$/);
    assert.deepEqual(
      Object.values(await linesOf(v)).sort((a, b) => a - b),
      [5, 6, 8, 11, 13, 13],
    );
  },
);

story(
  "a loop that ends on data is shown by what it does",
  () => [kernel("irregular/sparse-product.c")],
  async (v) => {
    assert.deepEqual(await linesOf(v), { S0: 16, S1: 17 });
    assert.match(
      (await labels(v))[0],
      /^S0 9\d% for \(int at = start.* sum \+= value\[at\] \* .*; · lines 15–16$/,
    );
  },
);

story(
  "thinned arrows keep every direction, and say that they are thinned",
  () => [kernel("seidel-2d.c")],
  async (v) => {
    /** Those of each plane. */
    const directions = () =>
      v.page.evaluate(() => {
        const planes = [...document.querySelectorAll("#picture .plane")].map((it) => it.getBBox());
        const direction = (shaft) => {
          const [a, b] = [0, shaft.getTotalLength()].map((it) => shaft.getPointAtLength(it));
          const plane = planes.findIndex(
            (it) => a.x > it.x && a.x < it.x + it.width && a.y > it.y && a.y < it.y + it.height,
          );
          return [
            plane,
            ...[b.x - a.x, b.y - a.y].map((it) => (Math.abs(it) < 3 ? 0 : Math.sign(it))),
          ].join();
        };
        return [...new Set([...document.querySelectorAll(".arrows .shaft")].map(direction))].sort();
      });
    await v.page.getByLabel("n", { exact: true }).fill("12");
    await v.keys("Enter");
    const [few, count] = [await directions(), await v.count(".arrows .arrow")];
    assert.match(await v.text("#hidden-arrows"), /Hidden: [\d,]+ of [\d,]+ arrows/);
    await v.page.getByLabel("All arrows").check();
    assert.ok((await v.count(".arrows .arrow")) > 3 * count);
    assert.ok(few.includes("0,1,0"), `${few}`);
    assert.deepEqual(few, await directions());
    assert.equal(await v.text("#hidden-arrows"), "");
  },
);

const FREE_FORM = (bound) => `subroutine product(n, a, x, y)
  integer :: n, row, col
  real(8) :: a(n, n), x(n), y(n), total
  do col = 1, n
    total = 0  ! total = 1
    do row = ${bound}, n
      total = total + &
        a(row, col) * x(row)
    end do
    y(col) = total
  end do
end subroutine
`;
const FIXED_FORM = `      SUBROUTINE PRODUCT(N, A, X, Y)
      INCLUDE 'first.inc'
      DOUBLE PRECISION A(N, N), X(N), Y(N), TOTAL
      DO 20 COL = 1, N
        TOTAL = 0
        DO 10 ROW = FIRST, N
          TOTAL = TOTAL +
     $      A(ROW, COL) * X(ROW)
   10   CONTINUE
        Y(COL) = TOTAL
   20 CONTINUE
      END
`;
const included = (first) => `      INTEGER ROW, COL, FIRST\n      PARAMETER (FIRST = ${first})\n`;

for (const [name, text, edited, edit, shift] of [
  ["free.f90", FREE_FORM(1), "free.f90", FREE_FORM, 0],
  [
    "macros.F90",
    `#include "first.h"\n${FREE_FORM("FIRST")}`,
    "first.h",
    (first) => `#define FIRST ${first}\n`,
    1,
  ],
  ["fixed.f", FIXED_FORM, "first.inc", included, 0],
]) {
  story(
    `Fortran, with its own names: ${name}`,
    () => (file(edited, edit(1)), [file(name, text), "--script", file(`${name}.clay`)]),
    async (v) => {
      assert.deepEqual(await linesOf(v), { S0: 5 + shift, S1: 7 + shift, S2: 10 + shift });
      assert.match((await labels(v))[1], /^S1 >?\d+% total \+= a\(row, col\) \* x\(row\) · line/);
      await v.page.mouse.move(...(await v.dot(1, 1)));
      await v.sees("#status", /S1\(col=1, row=2\) .*reads a\(2, 1\), x\(2\)/);

      await v.clickAxis("0");
      await v.press("Save");
      assert.match(await v.text("#saved"), /and it builds/);
      assert.match(
        readFileSync(file(`${name}.clay`), "utf8"),
        /^scop @product 0 [^]*parallelize\(S\d.col\);/,
      );
      assert.match(build(file(name), file(`${name}.clay`), "-Rpass=kiln").stderr, /applied .*parallelize/);
      await v.press("Speed");
      await v.press("Time it");
      await v.sees("#speed article", /✓ same bits/);

      file(edited, edit(3));
      await v.sees("#loops", /row = 3/);
    },
  );
}
