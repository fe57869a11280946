// The selected dots of one plane, and what can be done with them.

import { ask, inTurn } from "../api.js";
import { byId, svg } from "../dom.js";
import { isCurrent, state } from "../state.js";
import { dotRadius, drawn, layers, root } from "./canvas.js";
import { Drag, perform } from "./drag.js";
import { redrawn } from "./draw.js";

/** @type {Dot[]} */
let selected = [];
const bar = byId("selection");

export function selection() {
  return selected;
}

/** The statements of a plane share its loops, so a point counts for all of them. @param {Dot[]} dots */
export function select(dots) {
  // A box may graze the next plane.
  dots =
    [...Map.groupBy(dots, (dot) => dot.figure.box).values()].sort((a, b) => b.length - a.length)[0] ?? [];
  const points = new Set(dots.map((dot) => `${dot.point}`));
  const isChosen = (/** @type {Dot} */ dot) =>
    dot.figure.box === dots[0].figure.box && points.has(`${dot.point}`);
  selected = dots.length ? [...drawn.dots.values()].filter(isChosen) : [];
  const ring = (/** @type {Dot} */ { pixel: [cx, cy] }) =>
    svg("circle", { class: "selected", cx, cy, r: dotRadius() + 2.5 });
  layers.selection.replaceChildren(...selected.map(ring));
  bar.hidden = selected.length === 0;
  if (bar.hidden) return;
  offerSplit();
  const { x, y } = selected[0].figure.box;
  const [inner, outer] = [root.getBoundingClientRect(), byId("stage").getBoundingClientRect()];
  bar.style.left = `${inner.left - outer.left + x}px`;
  bar.style.top = `${Math.max(inner.top - outer.top + y - 38, 0)}px`;
}

/** @param {Dot} dot */
export function toggle(dot) {
  const inPlane = selected.filter((it) => it.figure.box === dot.figure.box);
  select(
    inPlane.includes(dot) ? inPlane.filter((it) => `${it.point}` !== `${dot.point}`) : [...inPlane, dot],
  );
}

/** @param {"cut" | "tile"} kind @returns {Gesture} */
function gesture(kind) {
  const { plane, pile } = selected[0].figure.box;
  return { kind, at: plane.at, axes: pile.axes, points: selected.map((dot) => dot.point) };
}

/** The button says so if the nest has to be split first. */
const offerSplit = inTurn(async () => {
  const proposal =
    selected.length > 0 &&
    isCurrent() &&
    (await ask("gesture", { ...state.shown, gesture: gesture("tile") }));
  const splits = proposal && proposal.directives.length > 1;
  byId("tile").textContent = splits ? "Split the nest and tile (T)" : "Tile (T)";
});

/** @param {"cut" | "tile"} kind */
export function use(kind) {
  if (selected.length) perform(gesture(kind));
}

for (const kind of /** @type {const} */ (["cut", "tile"])) {
  /** @type {Drag | undefined} */
  let preview;
  byId(kind).addEventListener("click", () => use(kind));
  const hide = () => preview?.cancel();
  const show = () => (hide(), selected.length && (preview = new Drag()).propose({ gesture: gesture(kind) }));
  for (const start of ["pointerenter", "focus"]) byId(kind).addEventListener(start, show);
  for (const end of ["pointerleave", "blur"]) byId(kind).addEventListener(end, hide);
}
redrawn.addEventListener("draw", () => select([]));
