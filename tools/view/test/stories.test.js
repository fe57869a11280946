// Whole tasks, from opening a file to compiling with the saved script.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { build, run, story } from "./story.js";
import { file, kernel } from "./support.js";

story(
  "beamforming: load, change a fusion, time, save and compile",
  () => [kernel("beamforming.c"), "--script", file("beams.clay"), "--machine", "vector=64,registers=32"],
  async (v) => {
    await v.press("Ask the optimizer");
    assert.equal(await v.count(".card"), 2);
    await v.page.locator("#fold").uncheck();
    await v.drag(await v.centre(v.part("label S0")), await v.slot(0, "before"));
    assert.equal(await v.count(".card"), 3);
    assert.match(await v.directives(), /parallelize\(S2\.i\); split\(S0\.i_lane, i\);$/);
    assert.equal(await v.count("#diagnostics li"), 0);

    await v.press("Speed");
    for (const size of await v.page.locator("#sizes input").all()) await size.fill("200");
    await v.press("Time it");
    assert.match(
      await v.text("#speed article"),
      /(× (faster|slower)|About as fast)\s+✓ same bits\s+N = 200, M = 200/,
    );

    await v.press("Save");
    assert.equal(readFileSync(file("beams.clay"), "utf8"), await v.script());
    const built = build(kernel("beamforming.c"), file("beams.clay"), "-Rpass=kiln", "-o", file("beams.o"));
    assert.match(built.stderr, /remark: .*parallelize, split/);
    assert.ok(readFileSync(file("beams.o")).includes("__kmpc_fork_call"));
  },
);

story(
  "the automatic script is stepped through, and a step is edited",
  () => [kernel("gemm.mlir"), "--no-thresholds"],
  async (v) => {
    await v.press("Ask the optimizer");
    assert.equal(await v.script(), run("opt", kernel("gemm.mlir"), "--emit=script", "--no-thresholds"));
    await v.page.locator("#step").fill("0");
    await v.settle();
    assert.equal(await v.count(".card"), 1);
    await v.press("Next step");
    assert.equal(await v.count(".card"), 2);
    assert.match(await v.text("#reason"), /Step 1 of \d+\s+split\(S0.j, i\)\s+fission/);
    await v.dragBy(await v.dot(0, 0), [1, 0]);
    assert.match(await v.directives(), /^split\(S0.j, i\); shift\(S0.i, -1\); parallelize/);
    assert.match(await v.text("#reason"), /Step 2 of/);
  },
);

story(
  "each version of a script starts from the original loops",
  () => [kernel("gemm.mlir")],
  async (v) => {
    await v.write('when("S1.i >= 64");\nsplit(S0.j, i);\notherwise();\nparallelize(S0.i);\n');
    assert.equal(await v.count(".card"), 1);
    await v.page.locator("#step").fill("2");
    await v.settle();
    assert.equal(await v.count(".card"), 2);
    await v.press("Ask the optimizer");
    assert.equal(await v.script(), run("opt", kernel("gemm.mlir"), "--emit=script"));
    assert.equal(await v.count("#diagnostics li"), 0);
  },
);

story(
  "an error shows at its line, and the last good picture stays",
  () => [kernel("gemm.mlir")],
  async (v) => {
    await v.write("split(S0.j, i);\n");
    await v.write("split(S0.j, i);\nfuze(S0.i);\n");
    assert.match(await v.text("#diagnostics li"), /^Line 2 .*fuze/);
    assert.equal(await v.text("#lines .error"), "fuze(S0.i);");
    assert.equal(await v.count(".card"), 2);
    await v.dragBy(await v.dot(0, 0), [1, 0]);
    assert.equal(await v.script(), "split(S0.j, i);\nfuze(S0.i);\n");

    await v.write("");
    await v.page.locator("#sizes input").first().fill("1000000");
    await v.keys("Enter");
    assert.match(await v.text("#status"), /only the first \d+ values/);
  },
);

const FIXED = `void f(double A[restrict 999][999]) { for (int i = 0; i < 999; i++) for (int j = 0; j < 999; j++) A[i][j] += 1; }
void g(int n, double A[restrict n][n]) { for (int i = 50; i < n; i++) for (int j = 50; j < n; j++) A[i][j] += 1; }`;
story(
  "fixed and distant bounds get a picture that fits",
  () => [file("fixed.c", FIXED), "--script", file("fixed.clay")],
  async (v) => {
    assert.equal(await v.count(".dots circle"), 8 * 8);
    await v.page.locator("#span").fill("3");
    await v.keys("Enter");
    assert.equal(await v.count(".dots circle"), 3 * 3);
    await v.write("scop @f 0 { fuse([9]); }");
    await v.choose("region", 1);
    assert.equal(await v.count(".dots circle"), 5 * 5);
    await v.press("Save");
    assert.match(await v.text("#saved"), /a build will refuse it: line 1/);
  },
);

const MARKUP = "<img src=x class=planted>";
story(
  "names and source are text",
  () => [file(`${MARKUP}.c`, `// ${MARKUP}\r\n${readFileSync(kernel("mvt.c"))}`)],
  async (v) => {
    await v.write(`# ${MARKUP}\n"${MARKUP}"`);
    assert.equal(await v.count(".planted"), 0);
    for (const part of ["#name", "#source", "#lines"]) assert.ok((await v.text(part)).includes(MARKUP), part);
  },
);

story(
  "OpenScop is shown, and its script runs",
  () => [
    file(
      "gemm.scop",
      run("opt", kernel("gemm.mlir"), "--emit=openscop", "--script", file("none.clay", "scop @gemm 0 {}")),
    ),
    "--script",
    file("scop.clay"),
  ],
  async (v) => {
    await v.clickAxis("0");
    await v.press("Save");
    assert.match(await v.script(), /^scop @openscop 0 \{[^]*parallelize/);
    assert.match(run("clay", file("gemm.scop"), "--script", file("scop.clay")), /<loop>/);
  },
);

story(
  "cells, order, accesses and the mural",
  () => [kernel("gemm.mlir")],
  async (v) => {
    await v.page.mouse.move(...(await v.dot(0, 7)));
    await v.settle();
    assert.match(await v.text("#status"), /S0\(i=1, j=2\) writes C\[1\]\[2\]/);
    assert.ok((await v.count(".hints .same")) > 6 && (await v.count(".hints .beside")) > 2);
    await v.press("Play");
    await v.page.locator(".dots .done").first().waitFor();

    await v.press("Accesses");
    assert.equal(await v.count("#accesses figure"), 3);
    assert.equal(await v.count("#accesses .link"), 3 * 4 * 5 * 6);

    await v.write("split(S0.j, i); tile(S1, [i, k, j], [8, 8, 8]);");
    await v.press("Mural");
    const misses = (await v.page.locator("#mural h3").allInnerTexts()).map((it) =>
      Number(/([\d,]+) misses/.exec(it)[1].replaceAll(",", "")),
    );
    assert.ok(misses[1] < misses[0] / 2, `${misses}`);
    const image = () =>
      v.page
        .locator("canvas")
        .first()
        .evaluate((it) => it.toDataURL());
    const whole = await image();
    await v.press(/^S1: .*A stays, B \+1/);
    assert.notEqual(await image(), whole);
    assert.match(await v.text("#loops .lit"), /S1:/);
    assert.match(await v.text("#source .lit"), /affine.store/);
    await v.press(/^S1: .*A stays, B \+1/);
    await v.page.locator("canvas").first().hover();
    await v.page.mouse.wheel(0, -600);
    await v.settle();
    assert.notEqual(await image(), whole);
    await v.press("Whole trace");
    assert.equal(await image(), whole);
  },
);
