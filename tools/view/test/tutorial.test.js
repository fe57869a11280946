// The lessons.

import assert from "node:assert/strict";
import { story } from "./story.js";
import { Viewer, serve } from "./support.js";

/** Drags a handle that is in sight, without pointing at anything first. */
async function pullHandle(v, name, by) {
  assert.ok(await v.handle("S0", name).isVisible(), name);
  await v.dragBy(await v.centre(v.handle("S0", name)), by);
}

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
    await pullHandle(v, "right", [5, 0]);
    await HINTED[0](v);
    await v.clickAxis("0");
  },
  async (v) => {
    await pullHandle(v, "right", [-7, 0]);
    await HINTED[0](v);
    await v.dragBy(await v.dot(0, 0), [6, 0]);
    await v.clickAxis("0");
  },
  async (v) => {
    await pullHandle(v, "top right", [-4, -5]);
    await v.clickAxis("0");
  },
  async (v) => {
    const [[x, y], pitch] = [await v.centre(v.handle("S0", "top left")), await v.pitch()];
    await v.pull([x, y], [x - 4 * pitch, y]);
    const widths = await v.page
      .locator(".shadow .shaft")
      .evaluateAll((all) => all.map((it) => it.getBBox().width));
    assert.ok(widths.length > 0 && widths.every((it) => it < 1), `${widths}`);
    await v.page.mouse.up();
    await v.settle();
    await v.clickAxis("0");
  },
  async (v) => {
    await pullHandle(v, "top right", [6, 0]);
    await pullHandle(v, "top", [0, -7]);
    await v.clickAxis("0");
  },
  async (v) => {
    await v.drag(await v.centre(v.part("label S6")), await v.slot(0, "after"));
    await v.drag(await v.centre(v.part("label S5")), await v.centre(v.part("label S6")));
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
      await v.press("Hint");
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

story(
  "the work on each lesson outlives a reload, and what is done another run too",
  () => [],
  async (v) => {
    const done = async () =>
      (await v.page.locator("#region option").allInnerTexts()).filter((it) => it.includes("✓"));
    await v.write("fuse(S0.i);\n");
    await v.choose("region", 1);
    assert.equal(await v.script(), "");
    await v.write("# two\n");
    await v.reload();
    assert.equal(await v.script(), "# two\n");
    assert.deepEqual(await done(), ["1. Fusion ✓"]);
    await v.choose("region", 0);
    assert.equal(await v.script(), "fuse(S0.i);\n");

    const storageState = { cookies: await v.page.context().cookies(), origins: [] };
    const later = await Viewer.visit(v.page.context().browser(), await serve(), { storageState });
    assert.equal(await later.text("#region option"), "1. Fusion ✓");
    await later.close();
  },
);
