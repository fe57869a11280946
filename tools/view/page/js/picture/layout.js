// Where nests, piles and planes go. The spacing of the dots is the widest at which all fit.
//
// Each plane of the outer two loops starts a row, with its labels above it and its deeper projections beside it.

import { LETTER, chip, flow } from "./labels.js";

const PITCHES = [56, 48, 42, 36, 32, 28, 25, 22, 20, 18, 16, 14, 12];
/** That of a picture that is scrolled. */
const READABLE = 16;
/** A longer axis is drawn tighter. */
const MOST_STEPS = 48;
/** The letters in a line of a label that may be wider than its row, and of one that stands beside its plane. */
const [WIDTHS, BESIDE] = [[110, 64, 44, 32, 24], 64];
export const [SLOT, GAP, X_AXIS] = [26, 10, 22];
const [TITLE, PAD, Y_AXIS, NOTE] = [24, 8, 34, 13];
/** The card of a nest that is folded. */
const STUB = { width: 20, height: 96 };
const [NAME_LETTER, NOTE_LETTER] = [8.2, 5.7];

/** The shapes of a plane are set off from each other, so that none hides another. @param {number} pitch */
export function stagger(pitch, count = 2) {
  return Math.min(pitch / 4.5, (pitch * 0.5) / Math.max(count - 1, 1), 9);
}

/** @param {Shape[]} shapes @param {0 | 1} direction @param {number} pitch @returns {Scale} */
function scale(shapes, direction, pitch) {
  const values = shapes.flatMap((shape) => shape.outline.map((point) => point[direction]));
  const [least, most] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  return { least, most, start: 0, pitch: pitch * Math.min(1, MOST_STEPS / (most - least)) };
}

/** @param {Scale} scale */
const length = ({ least, most, pitch }) => (most - least) * pitch;

/** @param {Scale} scale @param {number} value */
export const toPixel = ({ least, start, pitch }, value) => start + (value - least) * pitch;

/** @param {Axis} axis */
export const nameOf = ({ name, is_parallel }) => `${is_parallel ? "∥" : ""}${name}`;

/** A short name of a vertical axis fits beside it. @param {Axis | null} axis */
export const hasHeading = (axis) => Boolean(axis && (nameOf(axis).length > 2 || axis.notes.length));

/** @param {Axis | null} axis */
const nameWidth = (axis) => (axis ? nameOf(axis).length * NAME_LETTER + 8 : 0);

/** @param {Box[]} boxes */
const right = (boxes) => Math.max(0, ...boxes.map((box) => box.x + box.width));

/** @param {Box[]} boxes */
const bottom = (boxes) => Math.max(0, ...boxes.map((box) => box.y + box.height));

/** @typedef {{scene: Scene, pitch: number, letters: number, is_beside: boolean, room: number}} Style */

/**
 * What the planes of a pile have in common.
 * @param {Pile} pile @param {number} left @param {number} pitch
 */
function column(pile, left, pitch) {
  const most = Math.max(...pile.planes.map((plane) => plane.shapes.length));
  const margin = Math.max(pitch * 0.55, 17) + (stagger(pitch, most) * (most - 1)) / 2;
  const across = scale(
    pile.planes.flatMap((plane) => plane.shapes),
    0,
    pitch,
  );
  const x = left + (pile.planes.some((plane) => plane.axis) ? Y_AXIS : 4);
  const width = Math.max(length(across) + 2 * margin, 64);
  across.start = x + (width - length(across)) / 2;
  const notesWidth = (/** @type {Axis | null} */ axis) => (axis?.notes.join(", ").length ?? 0) * NOTE_LETTER;
  const headings = pile.planes.map(({ axis }) => x - 8 + nameWidth(axis) + notesWidth(axis));
  return {
    x,
    end: Math.max(
      x + width + Math.max(nameWidth(pile.axis), most > 1 ? 20 : 4),
      x + notesWidth(pile.axis),
      ...headings,
    ),
    below: (pile.axis ? X_AXIS : 0) + (pile.axis?.notes.length ? NOTE : 0),
    /** @param {Plane} plane @param {number} top @param {Chip[]} chips @returns {PlaneBox} */
    place(plane, top, chips) {
      const [up, y] = [scale(plane.shapes, 1, pitch), top + (hasHeading(plane.axis) ? 15 : 0)];
      const height = plane.axis ? length(up) + 2 * margin : Math.max(24, (pitch - 28) * 1.8);
      Object.assign(up, { start: y + (height + length(up)) / 2, pitch: -up.pitch });
      return { plane, pile, x, y, width, height, scales: [across, up], chips };
    },
  };
}

/** @param {Pile} pile @param {Point} corner @param {boolean} hasNames @param {Style} style @returns {PileBox} */
function placeProjection(pile, [x, y], hasNames, { scene, pitch }) {
  const own = column(pile, x, pitch);
  let top = y;
  const planes = pile.planes.map((plane) => {
    const chips = hasNames ? plane.shapes.map((shape) => chip(shape, scene, 0)) : [];
    const box = own.place(plane, flow(chips, [own.x, top], own.end - own.x) + (hasNames ? 3 : 0), chips);
    top = box.y + box.height + GAP;
    return box;
  });
  return { pile, planes, x, y, width: own.end - x, height: bottom(planes) + own.below - y };
}

/**
 * Puts boxes side by side up to `limit`, and then below.
 * @template T @template {Box} B
 * @param {T[]} things @param {Point} corner @param {number} limit @param {number} gap
 * @param {(thing: T, corner: Point) => B} place
 */
function inRows(things, [x, y], limit, gap, place) {
  /** @type {B[]} */
  const boxes = [];
  for (const thing of things) {
    const last = boxes.at(-1);
    const box = place(thing, last ? [last.x + last.width + gap, last.y] : [x, y]);
    boxes.push(last && box.x + box.width > limit ? place(thing, [x, bottom(boxes) + PAD]) : box);
  }
  return boxes;
}

/**
 * The deeper projections of a plane's statements. What divides a loop is said once in the row.
 * @param {Nest} nest @param {Pile} outer @param {Plane} plane
 */
function projections({ piles }, outer, plane) {
  const isOwn = (/** @type {Plane} */ it) =>
    plane.shapes.some((shape) => `${shape.at}` === `${it.shapes[0].at}`);
  const said = new Set([`${outer.axis?.at}`, `${plane.axis?.at}`]);
  /** @template {{axis: Axis | null}} T @param {T} owner */
  const once = (owner) => {
    const { axis } = owner;
    const isRepeated = said.has(`${axis?.at}`);
    said.add(`${axis?.at}`);
    return axis && isRepeated ? { ...owner, axis: { ...axis, notes: [] } } : owner;
  };
  const deeper = piles.filter((pile) => pile.axes[1] > 1 && pile.planes.some(isOwn));
  return deeper.map((pile) => ({ ...once(pile), planes: pile.planes.filter(isOwn).map(once) }));
}

/** A pile of the outer two loops, and then its projections. @param {Nest} nest @param {Pile} pile @param {Point} corner @param {Style} style */
function placeRows(nest, pile, [x, y], style) {
  const { scene, pitch, room } = style;
  const own = column(pile, x, pitch);
  /** @type {PileBox[]} */
  const deeper = [];
  let top = y;
  const planes = pile.planes.map((plane) => {
    const others = projections(nest, pile, plane);
    const beside = (/** @type {number} */ top) =>
      inRows(others, [own.end, top], x + room, 0, (it, at) =>
        placeProjection(it, at, plane.shapes.length > 1, style),
      );
    const isBeside = style.is_beside && others.length === 0;
    const row = Math.max(own.end, right(beside(0))) - own.x;
    const width = Math.max(row, Math.min(style.letters * LETTER, x + room - own.x));
    const letters = isBeside ? Math.min(style.letters, BESIDE) : Math.floor((width - 12) / LETTER);
    const chips = plane.shapes.map((shape) => chip(shape, scene, letters));
    if (!isBeside) top = flow(chips, [own.x, top], width) + 3;
    const [box, boxes] = [own.place(plane, top, chips), beside(top)];
    if (isBeside)
      flow(chips, [own.end, box.y + (plane.axis ? 0 : Math.max(box.height - chips[0].height, 0) / 2)], 0);
    deeper.push(...boxes);
    top = Math.max(bottom([box, ...chips]) + GAP, bottom(boxes) + 4);
    return box;
  });
  const first = { pile, planes, x, y, width: own.end - x, height: bottom(planes) + own.below - y };
  const all = [first, ...deeper, ...planes.flatMap((it) => it.chips)];
  return { piles: [first, ...deeper], x, y, width: right(all) + 4 - x, height: bottom(all) - y };
}

/** @param {ShownNest} nest @param {Point} corner @param {Style} style @returns {NestBox} */
function placeNest(nest, [x, y], style) {
  if (nest.piles.length === 0) return { nest, piles: [], x, y, ...STUB };
  const outer = nest.piles.filter((pile) => pile.axes[1] === 1);
  const groups = inRows(outer, [x + PAD, y + TITLE], x + PAD + style.room, PAD, (it, at) =>
    placeRows(nest, it, at, style),
  );
  const piles = groups.flatMap((it) => it.piles);
  return { nest, piles, x, y, width: right(groups) + PAD / 2 - x, height: bottom(groups) + PAD / 2 - y };
}

/** What cannot fit is scrolled, at a size that can be read. @param {Scene} scene @param {ShownNest[]} nests @param {Point} room */
export function layOut(scene, nests, [width, height]) {
  /** @param {number} pitch @param {number} limit @returns {Layout[]} */
  const layouts = (pitch, limit) =>
    [true, false].flatMap((is_beside) =>
      WIDTHS.map((letters) => {
        const style = { scene, pitch, letters, is_beside, room: limit - 2 * SLOT - 2 * PAD };
        const boxes = inRows(nests, [SLOT, 4], limit - SLOT, SLOT, (it, at) => placeNest(it, at, style));
        return { nests: boxes, pitch, width: right(boxes) + SLOT, height: bottom(boxes) + 4 };
      }),
    );
  for (const pitch of PITCHES) {
    const fitting = layouts(pitch, width).find((it) => it.width <= width && it.height <= height);
    if (fitting) return fitting;
  }
  const excess = (/** @type {Layout} */ it) => it.height + 10 * Math.max(it.width - width, 0);
  return layouts(READABLE, width - 16).sort((a, b) => excess(a) - excess(b))[0];
}
