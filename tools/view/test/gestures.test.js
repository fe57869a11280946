// Each gesture, with the mouse and with the keyboard, and the directive that it writes.

import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { Viewer, file, launch } from "./support.js";

const copy = (from, to, number) => `
    %v${number} = affine.load ${from} : memref<?xf64>
    affine.store %v${number}, ${to} : memref<?xf64>`;
const rows = (name, loops) => `
func.func @${name}(%n: index, %x: memref<?xf64>, %y: memref<?xf64>, %z: memref<?xf64>) {
  ${loops}
  return
}`;
const SOURCE = [
  `func.func @square(%n: index, %m: index, %A: memref<?x?xf64>, %v: f64) {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %m {
        affine.store %v, %A[%i, %j] : memref<?x?xf64>
      }
    }
    return
  }`,
  rows("pair", `affine.for %i = 0 to %n {${copy("%z[%i]", "%y[%i]", 0)}${copy("%y[%i]", "%x[%i]", 1)}}`),
  rows(
    "apart",
    `affine.for %i = 0 to %n {${copy("%z[%i]", "%y[%i]", 0)}} affine.for %j = 0 to %n {${copy("%z[%j]", "%x[%j]", 1)}}`,
  ),
  rows(
    "lagging",
    `affine.for %i = 1 to %n {${copy("%z[%i]", "%y[%i]", 0)}${copy("%z[%i - 1]", "%x[%i]", 1)}}`,
  ),
  rows(
    "imperfect",
    `affine.for %i = 0 to %n {${copy("%z[%i]", "%y[%i]", 0)} affine.for %j = 0 to %n {${copy("%y[%i]", "%x[%j]", 1)}}}`,
  ),
].join("");
const [SQUARE, PAIR, APART, LAGGING, IMPERFECT] = [0, 1, 2, 3, 4];

let browser, v;
before(async () => {
  browser = await launch();
  v = await Viewer.open(browser, [file("shapes.mlir", SOURCE)]);
});
after(() => v.close().finally(() => browser.close()));

/** The square has 5 by 6 dots, and the others 6 in a row. */
function gives(name, region, expected, act) {
  it(name, async () => {
    await v.choose("region", region);
    await v.choose("feel", "resist");
    await v.write("");
    await act();
    assert.equal(await v.directives(), expected);
  });
}

async function box(first, last, statement = 0) {
  const [[left, bottom], [right, top]] = [await v.dot(statement, first), await v.dot(statement, last)];
  await v.drag([left - 9, bottom + 9], [right + 9, top - 9]);
}

describe("the mouse", () => {
  gives("shifts", SQUARE, "shift(S0.i, -1); shift(S0.j, 2);", async () =>
    v.dragBy(await v.dot(0, 8), [1, -2]),
  );
  gives("shifts by a parameter", SQUARE, "shift(S0, i, [-1], 0);", async () =>
    v.dragBy(await v.dot(0, 2), [5, 0], "Shift"),
  );
  gives("keeps a number with Alt", SQUARE, "shift(S0.j, -6);", async () =>
    v.dragBy(await v.dot(0, 0), [0, 6], "Alt"),
  );
  gives("skews", SQUARE, "skew(S0.i, j, -1);", () => v.dragHandle("S0", "top right", [5, 0]));
  gives("reshapes", SQUARE, "reshape(S0.j, i, 1);", () => v.dragHandle("S0", "top right", [0, -4], "Shift"));
  gives("interchanges", SQUARE, "interchange(S0.j, i);", () => v.dragHandle("S0", "top right", [-4, -5]));
  gives("grains", SQUARE, "grain(S0.i, 2);", () => v.dragHandle("S0", "right", [4, 0]));
  gives("densifies", SQUARE, "grain(S0.i, 2); densify(S0.i);", async () => {
    await v.write("scop @square 0 {\n  grain(S0.i, 2);\n}");
    await v.dragHandle("S0", "right", [-4, 0]);
  });
  gives("reverses", SQUARE, "reverse(S0.j);", () => v.dragHandle("S0", "top", [0, -6]));
  gives("splits by the label", PAIR, "split(S0, i);", async () =>
    v.drag(await v.centre(v.part("label S1")), await v.slot(0, "after")),
  );
  gives("splits by the dots", PAIR, "split(S0, i);", async () =>
    v.drag(await v.dot(0, 2), await v.slot(0, "before")),
  );
  gives("fuses", APART, "fuse(S0.i);", async () => v.drag(await v.dot(1, 2), await v.dot(0, 2)));
  gives("reorders nests", APART, "reorder([], [S1, S0]);", async () =>
    v.drag(await v.centre(v.part("nest 1")), await v.slot(0, "before")),
  );
  gives("splits the index set", SQUARE, "iss(S0.j, {1|||-3});", async () => {
    await box(18, 29);
    await v.press("Split off");
  });
  gives("tiles", SQUARE, "tile(S0, [i, j], [2, 3]);", async () => {
    await box(0, 8);
    await v.press("Tile (T)");
    assert.equal(await v.count(".tile-edges"), 1);
  });
  gives("parallelizes", SQUARE, "parallelize(S0.i);", async () => {
    assert.equal(await v.count(".could-be-parallel"), 2);
    await v.clickAxis("0");
    assert.equal(await v.count(".is-parallel"), 1);
    assert.match(await v.text("#loops"), /^parallel for/);
  });
  gives("parallelizes the tiles, and undoes that", SQUARE, "tile(S0, [i, j], [2, 2]);", async () => {
    await v.write("scop @square 0 {\n  tile(S0, [i, j], [2, 2]);\n}");
    await v.clickAxis("0,0,0");
    assert.match(await v.directives(), / parallelize\(S0.i_tile\);$/);
    await v.page.mouse.move(0, 0);
    assert.match(await v.text("#verdict"), /The script is legal. ∥ Parallel: i_tile of S0/);
    await v.clickAxis("0,0,0");
    assert.match(await v.text("#verdict"), /No loop is parallel/);
  });
  gives("selects with a box that starts between the dots", SQUARE, "", async () => {
    const [[x, y], pitch] = [await v.dot(0, 7), await v.pitch()];
    await v.dragBy([x - pitch / 2, y + pitch / 2], [2, 3]);
    assert.equal(await v.count(".selected"), 6);
    await v.keys("Escape");
  });
  gives(
    "splits an imperfect nest to tile it",
    IMPERFECT,
    "split(S0, i); tile(S1, [i, j], [2, 2]);",
    async () => {
      await box(6, 12, 1);
      await v.press("Split the nest and tile");
    },
  );
  gives("fuses by a drop on a label", APART, "fuse(S0.i);", async () =>
    v.drag(await v.centre(v.part("label S1")), await v.centre(v.part("label S0"))),
  );
  gives("fuses by a drop on a card", APART, "fuse(S0.i);", async () => {
    const { x, y, width } = await v.page.locator(".card").first().boundingBox();
    await v.drag(await v.dot(1, 2), [x + width - 20, y + 6]);
  });
  gives("says why a drop does nothing, until the next gesture", PAIR, "", async () => {
    await v.drag(await v.centre(v.part("label S1")), await v.centre(v.part("label S0")));
    await v.page.mouse.move(...(await v.dot(0, 0)));
    await v.page.mouse.move(0, 0);
    assert.match(await v.text("#status"), /Not possible: it shares all the loops/);
    await v.drag(await v.centre(v.part("label S1")), [5, 5]);
    assert.match(await v.text("#status"), /No change: drop it on/);
  });
});

describe("the shadow", () => {
  gives("previews, and Escape gives up", SQUARE, "", async () => {
    const [x, y] = await v.dot(0, 0);
    await v.pull([x, y], [x + (await v.pitch()), y]);
    assert.equal(await v.count(".shadow.legal circle"), 30);
    assert.match(await v.text("#status"), /shift\(S0.i, -1\); ✓ legal/);
    await v.keys("Escape");
    await v.page.mouse.up();
  });
  gives("resists a place that breaks a dependence", PAIR, "", async () =>
    v.dragBy(await v.dot(1, 3), [-1, 0]),
  );
  gives("yields to a longer pull", PAIR, "shift(S1, i, 1);", async () => {
    await v.dragBy(await v.dot(1, 3), [-1.4, 0]);
    assert.equal(await v.count(".arrows .broken"), 6);
    assert.match(await v.text("#status"), /reverses a dependence from S0 to S1 on y/);
  });
  gives("does not resist when it is free", PAIR, "shift(S1, i, 1);", async () => {
    await v.choose("feel", "free");
    await v.dragBy(await v.dot(1, 3), [-1, 0]);
  });
  gives("sticks where locality is better", LAGGING, "shift(S1, i, 1);", async () => {
    await v.choose("feel", "stick");
    const [[x, y], pitch] = [await v.dot(1, 3), await v.pitch()];
    await v.pull([x, y], [x - pitch, y]);
    assert.match(await v.text("#status"), /better locality/);
    await v.page.mouse.move(x, y);
    await v.page.mouse.up();
    await v.settle();
  });
});

describe("the keyboard", () => {
  const typed =
    (key, ...keys) =>
    async () => {
      await v.part(key).focus();
      await v.keys(...keys);
    };
  gives("shifts", SQUARE, "shift(S0.j, -2);", typed("dots S0", "ArrowUp", "ArrowUp", "Enter"));
  gives(
    "reaches a handle",
    SQUARE,
    "skew(S0.i, j, -1);",
    typed("dots S0", "Tab", ...Array(5).fill("ArrowRight"), "Enter"),
  );
  gives("splits", PAIR, "split(S0, i);", typed("label S1", "ArrowRight", "ArrowRight", "Enter"));
  gives(
    "tiles",
    SQUARE,
    "tile(S0, [i, j], [2, 2]);",
    typed("dots S0", "s", "Shift+ArrowUp", "Shift+ArrowRight", "t"),
  );
  gives("parallelizes", SQUARE, "parallelize(S0.j);", typed("axis 0,0", "Enter"));
  gives("undoes and redoes", SQUARE, "shift(S0.j, -1);", async () => {
    await typed("dots S0", "ArrowUp", "Enter")();
    await v.keys("ArrowRight", "Enter");
    await v.keys("Control+z", "Control+z");
    assert.equal(await v.script(), "");
    await v.keys("Control+Shift+z");
  });
});
