// The keyboard in the picture. Arrows drag whatever has the focus.

import { svg } from "../dom.js";
import { activate, dotRadius, drawn, layers, root } from "./canvas.js";
import { Drag, perform, showSlots, wishInPlane, wishToMove } from "./drag.js";
import { redrawn } from "./draw.js";
import { hover } from "./hover.js";
import { select, toggle, use } from "./selection.js";

/** @type {Record<string, Point | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** @type {{drag: Drag, by: Point, place: number} | null} */
let held = null;
/** The dot that the keys point at, and the one where a box of selection starts. @type {{dot: Dot, anchor: Dot} | null} */
let cursor = null;

function letGo() {
  if (held) showSlots(false);
  if (cursor) hover(undefined);
  held?.drag.cancel();
  layers.selection.querySelector(".cursor")?.remove();
  held = cursor = null;
}

/** @param {Grip} grip @param {Point} step @param {Modifiers} keys */
function nudge(grip, step, keys) {
  const isHome = (/** @type {Target} */ { to, side }) =>
    grip.kind === "label" &&
    `${grip.at.slice(0, to.length)}` === `${to}` &&
    (side === "inside" || grip.at.length === 1);
  // Projections repeat their places, and labels and cards only make them easier to hit.
  const stops = drawn.targets.filter((it) => it.kind !== "label" && it.kind !== "card");
  const places = [...Map.groupBy(stops, ({ to, side }) => `${to} ${side}`).values()].map((same) => same[0]);
  held ??= { drag: new Drag(), by: [0, 0], place: Math.max(places.findIndex(isHome), 0) };
  if (grip.kind === "label") {
    held.place = Math.min(Math.max(held.place + step[0] - step[1], 0), places.length - 1);
    showSlots(true);
    held.drag.propose(wishToMove(grip.at, places[held.place]));
  } else {
    held.by = [held.by[0] + step[0], held.by[1] + step[1]];
    held.drag.propose(wishInPlane(grip, held.by, keys));
  }
}

/** @param {Figure} figure @param {Point | undefined} step @param {boolean} extend */
function point(figure, step, extend) {
  const dots = [...drawn.dots.values()].filter((dot) => dot.figure === figure);
  let dot = cursor?.dot ?? dots[0];
  if (!dot) return;
  if (step) {
    const [x, y] = dot.point;
    const ahead = (/** @type {Dot} */ { point }) => (point[0] - x) * step[0] + (point[1] - y) * step[1];
    const aside = (/** @type {Dot} */ { point }) =>
      Math.abs((point[0] - x) * step[1] + (point[1] - y) * step[0]);
    const cost = (/** @type {Dot} */ it) => ahead(it) + 2 * aside(it);
    dot = dots.filter((it) => ahead(it) > 0).sort((a, b) => cost(a) - cost(b))[0] ?? dot;
  }
  const anchor = (extend && cursor?.anchor) || dot;
  cursor = { dot, anchor };
  const isBetween = (/** @type {Dot} */ { point }) =>
    point.every((value, index) => (value - anchor.point[index]) * (value - dot.point[index]) <= 0);
  if (extend) select(dots.filter(isBetween));
  layers.selection.querySelector(".cursor")?.remove();
  layers.selection.append(
    svg("circle", { class: "cursor", cx: dot.pixel[0], cy: dot.pixel[1], r: dotRadius() + 7 }),
  );
  hover(dot);
}

root.addEventListener("keydown", (event) => {
  const [grip, axis, step] = [drawn.grips.get(event.target), drawn.axes.get(event.target), ARROWS[event.key]];
  const key = event.ctrlKey || event.metaKey ? "" : event.key.toLowerCase();
  if (axis && (key === "enter" || key === " ")) {
    perform({ kind: "parallelize", at: axis.threads_at });
  } else if (grip?.figure && (cursor ? step : key === "s" && !held)) {
    point(grip.figure, step, Boolean(step) && event.shiftKey);
  } else if (cursor && key === " ") {
    toggle(cursor.dot);
    point(cursor.dot.figure, undefined, false);
  } else if (grip && step) {
    nudge(grip, step, event);
  } else if (held && event.key === "Enter") {
    showSlots(false);
    held.drag.commit();
    held = null;
  } else {
    return;
  }
  event.preventDefault();
});

// A selection that the mouse has made has no focus.
addEventListener("keydown", (event) => {
  if (
    event.ctrlKey ||
    event.metaKey ||
    (event.target instanceof Element && event.target.matches("[type=number], textarea, select"))
  )
    return;
  if (event.key === "Escape") (letGo(), select([]));
  if (event.key.toLowerCase() === "x") use("cut");
  if (event.key.toLowerCase() === "t") use("tile");
});

root.addEventListener("focusin", (event) => {
  const figure = drawn.grips.get(event.target)?.figure;
  if (figure) activate(figure);
});
root.addEventListener("focusout", letGo);
redrawn.addEventListener("draw", letGo);
