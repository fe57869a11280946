// Whole tasks, from opening a file to compiling with the saved script.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { after, before, it } from "node:test";
import { Viewer, file, kernel, kiln, launch } from "./support.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

function story(name, words, act) {
  it(name, async () => {
    const v = await Viewer.open(browser, words());
    await act(v).finally(() => v.close());
  });
}

const run = (...words) => execFileSync(kiln, words, { encoding: "utf8", stdio: "pipe" });

story(
  "beamforming: load, change a fusion, time, save and compile",
  () => [kernel("beamforming.c"), "--script", file("beams.clay"), "--machine", "vector=64,registers=32"],
  async (v) => {
    await v.press("Ask the optimizer");
    assert.equal(await v.count(".card"), 2);
    await v.drag(await v.centre(v.part("label S0")), await v.slot(0, "before"));
    assert.equal(await v.count(".card"), 3);
    assert.match(await v.directives(), /parallelize\(S2\.i\); split\(S0\.i_lane, i\);$/);
    assert.equal(await v.count("#diagnostics li"), 0);

    await v.press("Speed");
    for (const size of await v.page.locator("#sizes input").all()) await size.fill("200");
    await v.press("Time it");
    assert.match(await v.text("#speed article"), /× (faster|slower)\s+✓ same bits\s+N = 200, M = 200/);

    await v.press("Save");
    assert.equal(readFileSync(file("beams.clay"), "utf8"), await v.script());
    const flags = ["-O3", "-fopenmp", "-c", kernel("beamforming.c"), "-o", file("beams.o")];
    const built = spawnSync(kiln, ["cc", "--script", file("beams.clay"), "-Rpass=kiln", ...flags], {
      encoding: "utf8",
    });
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

story(
  "a file that has changed on disk is replaced only on request",
  () => [kernel("gemm.mlir"), "--script", file("gemm.clay", "# old\n")],
  async (v) => {
    await v.write("# mine\n");
    writeFileSync(file("gemm.clay"), "# theirs\n");
    await v.press("Save");
    await v.press("Keep that file");
    assert.equal(readFileSync(file("gemm.clay"), "utf8"), "# theirs\n");
    await v.keys("Control+s");
    await v.press("Replace it");
    assert.equal(readFileSync(file("gemm.clay"), "utf8"), "# mine\n");
  },
);

story(
  "a second tab asks before it replaces what the first has saved",
  () => [kernel("gemm.mlir"), "--script", file("tabs.clay")],
  async (first) => {
    const onDisk = () => readFileSync(file("tabs.clay"), "utf8");
    const second = await Viewer.visit(browser, first.server);
    await first.write("# first\n");
    await first.press("Save");
    await second.write("# second\n");
    await second.press("Save");
    await second.press("Keep that file");
    assert.equal(onDisk(), "# first\n");

    await first.write("# first again\n");
    await first.press("Save");
    assert.equal(onDisk(), "# first again\n");
    await second.press("Save");
    await second.press("Replace it");
    assert.equal(onDisk(), "# second\n");
    await first.reload();
    assert.equal(await first.script(), "# second\n");
    await second.close();
  },
);

story(
  "unsaved text outlives a reload, and still knows what it was based on",
  () => [kernel("gemm.mlir"), "--script", file("draft.clay", "# old\n")],
  async (v) => {
    await v.write("split(S0.j, i);\n");
    writeFileSync(file("draft.clay"), "# theirs\n");
    await v.reload();
    assert.equal(await v.script(), "split(S0.j, i);\n");
    assert.equal(await v.count(".card"), 2);
    assert.equal(await v.text("#save"), "Save script •");
    await v.press("Save");
    await v.press("Keep that file");
    assert.equal(readFileSync(file("draft.clay"), "utf8"), "# theirs\n");
    await v.press("Undo");
    assert.equal(await v.script(), "# theirs\n");
  },
);

story(
  "so does the work on each lesson",
  () => [],
  async (v) => {
    await v.write("# one\n");
    await v.choose("region", 1);
    assert.equal(await v.script(), "");
    await v.write("# two\n");
    await v.reload();
    assert.equal(await v.script(), "# two\n");
    await v.choose("region", 0);
    assert.equal(await v.script(), "# one\n");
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
    assert.match(await v.text("#status"), /a build will refuse it: line 1/);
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

/** What each lesson's hint says to do. */
const HINTED = [
  async (v) => v.drag(await v.centre(v.part("label S1")), await v.dot(0, 2)),
  async (v) => {
    await v.drag(await v.centre(v.part("label S1")), await v.slot(0, "after"));
    await v.clickAxis("1");
  },
  async (v) => {
    await v.dragBy(await v.dot(1, 2), [-1, 0]);
    await v.clickAxis("0");
  },
  async (v) => {
    await v.dragHandle("S0", "right", [5, 0]);
    await HINTED[0](v);
    await v.clickAxis("0");
  },
  async (v) => {
    await v.dragHandle("S0", "right", [-7, 0]);
    await HINTED[0](v);
    await v.dragBy(await v.dot(0, 0), [6, 0]);
    await v.clickAxis("0");
  },
  async (v) => {
    await v.dragHandle("S0", "top right", [-4, -5]);
    await v.clickAxis("0");
  },
  async (v) => {
    await v.dragHandle("S0", "top left", [-4, 0]);
    await v.clickAxis("0");
  },
  async (v) => {
    await v.dragHandle("S0", "top right", [6, 0]);
    await v.dragHandle("S0", "top", [0, -7]);
    await v.clickAxis("0");
  },
  async (v) => {
    await v.drag(await v.centre(v.part("label S6")), await v.slot(0, "after"));
    await v.drag(await v.centre(v.part("label S5")), await v.dot(6, 2));
    await v.clickAxis("0");
  },
];

story(
  "the tutorial can be done by its hints",
  () => [],
  async (v) => {
    assert.equal(await v.count("#region option"), HINTED.length);
    for (const follow of HINTED) {
      assert.notEqual(await v.text("#lesson-state"), "✓ Done.");
      await follow(v);
      assert.equal(
        await v.text("#lesson-state"),
        "✓ Done.",
        `${await v.text("#lesson-title")} ${await v.script()}`,
      );
      if (follow !== HINTED.at(-1)) await v.press("Next lesson");
    }
  },
);
