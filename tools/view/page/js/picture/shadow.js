// Where a gesture would put a figure's dots, and the arrows that go with them.

import { svg } from "../dom.js";
import { state } from "../state.js";
import { drawThinned } from "./arrows.js";
import { dotRadius, drawn, polygon } from "./canvas.js";

/** @param {Figure} figure @param {Preview} preview */
function arrows(figure, { moved, broken }) {
  const { pile } = figure.box;
  const dotsOf = drawn.dotsOf.map((dots) => dots.filter((dot) => dot.figure.box.pile === pile));
  /** @type {Map<string, Dot>} */
  const ghosts = new Map();
  for (const [instance, point] of moved) {
    const old = dotsOf[instance]?.[0];
    if (!old) continue;
    const key = `${old.figure.shape.at} ${point}`;
    const ghost = ghosts.get(key) ?? { ...old, point, pixel: old.figure.place(point) };
    ghosts.set(key, ghost);
    dotsOf[instance] = [ghost];
  }
  const [held, harmed] = [new Set(moved.map((it) => it[0])), new Set(broken)];
  const all = (state.scene?.picture.arrows ?? []).map((it, number) => ({
    ...it,
    is_broken: harmed.has(number),
  }));
  return drawThinned(
    all.filter((it) => held.has(it.source) || held.has(it.target)),
    dotsOf,
  ).elements;
}

/** @param {Figure} figure @param {Preview} preview */
export function shadowOf(figure, preview) {
  const shapes = preview.shadows.flatMap(({ outline, dots }) => [
    polygon(outline.map(figure.place), "area"),
    ...dots.map(figure.place).map(([cx, cy]) => svg("circle", { cx, cy, r: dotRadius() })),
  ]);
  return [...shapes, ...arrows(figure, preview)];
}
