// The page beside an editor: files change under it, other tabs save, and a build reads what it has saved.

import assert from "node:assert/strict";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { build, linesOf, run, story } from "./story.js";
import { Viewer, file, kernel } from "./support.js";

const nest = (name, body) => `void ${name}(int n, double A[restrict n][n], double B[restrict n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      ${body};
}
`;
const [FREE, CARRIED] = ["A[i][j] = B[i][j]", "A[i][j] = A[i - 1][j] + B[i][j]"];
const onDisk = (name) => readFileSync(file(name), "utf8");

/** As most editors save. */
const replace = (name, text) => renameSync(file(`${name}~`, text), file(name));

story(
  "an edit of the source gives the new loops, and the script is kept and judged anew",
  () => [file("edited.c", nest("f", FREE))],
  async (v) => {
    await v.clickAxis("0");
    const script = await v.script();
    assert.match(await v.text("#verdict"), /The script is legal. ∥ Parallel: i of S0/);
    replace("edited.c", nest("f", CARRIED));
    await v.sees("#verdict", /Illegal: the script runs in parallel a dependence/);
    assert.equal(await v.script(), script);
    assert.match(await v.text("#source"), /A\[i - 1\]\[j\]/);

    writeFileSync(file("edited.c"), nest("f", "A[i][j] = C[i][j]"));
    await v.sees("#trouble", /edited.c:4:\d+: error: use of undeclared identifier 'C'/);
    for (const act of [() => {}, () => v.reload()]) {
      await act();
      assert.match(await v.text("#trouble"), /last good version/);
      assert.match(await v.text("#verdict"), /cannot be judged/);
      assert.match(await v.text("#loops"), /A\[i - 1\]\[j\]/);
    }
    await v.press("Speed");
    await v.press("Time it");
    await v.sees("#speed", /Not timed: mend .*edited.c first/);

    replace("edited.c", `\n${nest("g", FREE)}${nest("f", "A[i][j] = B[j][i]")}`);
    await v.sees("#loops", /B\[j\]\[i\]/);
    assert.ok(await v.page.locator("#trouble").isHidden());
    assert.deepEqual(await linesOf(v), { S0: 10 });
    await v.press("Keep the script for the new loops");
    assert.equal(await v.count("#diagnostics li"), 0);
    assert.match(
      await v.script(),
      /# S0: A\[i\]\[j\] = B\[j\]\[i\]\n.*fingerprint.*\n.*parallelize\(S0.i\);/,
    );
  },
);

story(
  "headers are followed, also one that is missing at first",
  () => (
    file("lag.h", "#define LAG 0\n"),
    [file("lagging.c", `#include "lag.h"\n${nest("f", "A[i][j] += A[i - LAG][j]")}`)]
  ),
  async (v) => {
    replace("lag.h", '#include "later.h"\n');
    await v.sees("#trouble", /'later.h' file not found/);
    file("later.h", "#define LAG (1\n");
    await v.sees("#trouble", /expected '\)'/);
    file("later.h", "#define LAG 1\n");
    await v.sees("#loops", /A\[i - 1\]\[j\]/);
  },
);

story(
  "so is MLIR, whose errors are shown too",
  () => [file("edited.mlir", readFileSync(kernel("gemm.mlir")))],
  async (v) => {
    replace("edited.mlir", "\nfunc.func @f( {");
    await v.sees("#trouble", /edited.mlir:2:\d+: error/);
    replace("edited.mlir", readFileSync(kernel("mvt.mlir")));
    await v.sees("#region", /@mvt 0/);
  },
);

story(
  "a script that is edited on disk is loaded, unless that would lose text",
  () => [kernel("gemm.mlir"), "--script", file("disk.clay")],
  async (v) => {
    file("disk.clay", "\ufeffsplit(S0.j, i);\r\n");
    await v.sees("#loops", /for \(i[^]*for \(i/);
    assert.equal(await v.script(), "split(S0.j, i);\n");
    assert.equal(await v.text("#save"), "Save script");

    await v.write("# mine\n");
    replace("disk.clay", "# theirs\n");
    await v.sees("#file-notices", /has changed on disk/);
    assert.equal(await v.script(), "# mine\n");
    await v.press("Load the file");
    assert.equal(await v.script(), "# theirs\n");
    await v.press("Undo");
    assert.equal(await v.script(), "# mine\n");
    await v.press("Redo");

    replace("disk.clay", Buffer.from([0xff, 0xfe, 0x41]));
    await v.sees("#file-notices", /cannot read the script/);
    rmSync(file("disk.clay"));
    await v.sees("#save", "•");
    assert.equal(await v.script(), "# theirs\n");
    await v.press("Save");
    assert.equal(onDisk("disk.clay"), "# theirs\n");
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
    assert.equal(onDisk("gemm.clay"), "# theirs\n");
    await v.keys("Control+s");
    await v.press("Replace it");
    assert.equal(onDisk("gemm.clay"), "# mine\n");
  },
);

story(
  "a second tab follows what the first saves, and asks before it replaces that",
  () => [kernel("gemm.mlir"), "--script", file("tabs.clay")],
  async (first) => {
    const second = await Viewer.visit(first.page.context().browser(), first.server);
    await second.write("# second\n");
    await first.write("# first\n");
    await first.press("Save");
    await second.sees("#file-notices", /has changed on disk/);
    await second.press("Save");
    await second.press("Keep that file");
    assert.equal(onDisk("tabs.clay"), "# first\n");

    await first.write("# first again\n");
    await first.press("Save");
    assert.equal(onDisk("tabs.clay"), "# first again\n");
    await second.press("Save");
    await second.press("Replace it");
    assert.equal(onDisk("tabs.clay"), "# second\n");
    await first.sees("#lines", "# second");
    await second.close();
    await first.sees("#trouble", /kiln view has ended/);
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
    assert.equal(onDisk("draft.clay"), "# theirs\n");
    await v.press("Undo");
    assert.equal(await v.script(), "# theirs\n");
  },
);

story(
  "Save agrees with kiln cc",
  () => [file("two.c", nest("f", FREE) + nest("g", CARRIED)), "--script", file("two.clay")],
  async (v) => {
    for (const [script, builds] of [
      ["scop @f 0 { parallelize(S0.i); }", true],
      ["scop @f 1 { parallelize(S0.i); }", false],
      ["scop @f 0 {}\nscop @g 0 { parallelize(S0.i); }", false],
      ["scop @f 0 {}\nscop @f 0 {}", false],
      ["scop @g 0 { parallelize(S0.j) ", false],
      ["scop @elsewhere 0 { parallelize(S0.i); }", true],
    ]) {
      await v.write(script);
      await v.press("Save");
      await v.page.mouse.move(...(await v.dot(0, 0)));
      await v.settle();
      assert.equal(onDisk("two.clay"), script);
      assert.equal(build(file("two.c"), file("two.clay")).status === 0, builds, script);
      assert.match(
        await v.text("#saved"),
        builds ? /and it builds|with a warning/ : /a build will refuse it: line/,
        script,
      );
    }
    await v.write("");
    file("two.c", "int broken(");
    await v.press("Save");
    assert.match(await v.text("#saved"), /the build fails:[^]*two.c:1/);
  },
);

story(
  "a save that fails says so until the next",
  () => [kernel("gemm.mlir"), "--script", file("absent/lost.clay")],
  async (v) => {
    await v.write("# mine\n");
    await v.press("Save");
    await v.clickAxis("0");
    assert.match(await v.text("#saved"), /Not saved: cannot write .*lost.clay/);
    assert.equal(await v.text("#save"), "Save script •");
  },
);

const THREE = nest("f", FREE) + nest("g", CARRIED) + nest("h", FREE);
const block = (name, share, more = "") =>
  `scop @${name} 0 {\n  # profile: ${share}% of the run, the same\n${more}}\n`;

story(
  "regions go by their shares, and each has its own block",
  () => [
    file("three.c", THREE),
    "--script",
    file("three.clay", block("f", 5, "  #\n".repeat(60)) + block("g", 70.4)),
  ],
  async (v) => {
    const options = () => v.page.locator("#region option").allInnerTexts();
    const isInSight = (text) =>
      v.page.locator("#lines > div", { hasText: text }).evaluate((line) => {
        const [own, editor] = [line, line.closest("#editor")].map((it) => it.getBoundingClientRect());
        return own.top >= editor.top - 1 && own.bottom <= editor.bottom + 1;
      });
    assert.deepEqual(await options(), [
      "@g 0 · line 7 · 70% of the run",
      "@f 0 · line 2 · 5% of the run",
      "@h 0 · line 12",
    ]);
    assert.deepEqual([await isInSight("scop @f"), await isInSight("scop @g")], [false, true]);

    await v.page.locator("#script").press("Control+End");
    await v.page.keyboard.type("parallelize(S0.i);");
    await v.settle();
    await v.page.keyboard.type("  # typed");
    await v.settle();
    assert.ok(
      (await v.script()).endsWith(block("g", 70.4, "  parallelize(S0.i);  # typed\n")),
      await v.script(),
    );

    await v.choose("region", 0);
    assert.deepEqual([await isInSight("scop @f"), await isInSight("scop @g")], [true, false]);
    assert.match(await v.text("#lines .error"), /parallelize\(S0.i\)/);
    assert.match(await v.text("#diagnostics li"), /^Line 66 In @g 0: /);
    assert.match((await options())[0], /✕ error$/);
    assert.match(await v.text("#verdict"), /A build refuses line 66/);
  },
);

const MAIN = `static double A[700][700], B[700][700];
int main(void) { f(8, (void *)A, (void *)B); for (int t = 0; t < 300; t++) h(700, A, B); }`;

story(
  "the JSON of kiln profile gives the order and the sizes",
  () => {
    const source = file("profiled.c", THREE.replaceAll("void ", "__attribute__((noinline)) void ") + MAIN);
    run("cc", "-O3", "-fopenmp", "--instrument", "--no-thresholds", source, "-o", file("profiled"));
    return [source, "--profile", file("profile.json", run("profile", "--json", "--", file("profiled")))];
  },
  async (v) => {
    assert.match(await v.text("#region option"), /^@h 0 · line 12 · >?\d+% of the run$/);
    await v.press("Speed");
    assert.equal(await v.page.locator("#sizes input").inputValue(), "700");
    replace("profiled.c", `\n\n${onDisk("profiled.c")}`);
    await v.sees("#region", /^@h 0 · line 14 · >?\d+% of the run/);
  },
);
