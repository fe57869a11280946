// Dependences. Where there are too many to read, those of one dot stand for the rest.

import { classes, control, svg } from "../dom.js";
import { dotRadius, drawn } from "./canvas.js";

const MOST_SHORT = 64;
const MOST_LONG = 16;
const MOST_FOR_ONE_DOT = 3;
const MOST_BROKEN = 16;
const MOST_ON_REQUEST = 2000;

/** @typedef {{from: Dot, to: Dot, arrow: Arrow}} Segment */

/** @param {Arrow} arrow */
const weight = ({ is_broken, kind }) => (is_broken ? 2 : 0) + (kind === "flow" ? 1 : 0);

/**
 * One for each pair of dots. Piles are joined only in the projection of the outer loops.
 * @param {Arrow[]} arrows
 */
function segments(arrows) {
  /** @type {Map<Dot, Map<Dot, Segment>>} */
  const found = new Map();
  for (const arrow of arrows) {
    const [sources, targets] = [drawn.dotsOf[arrow.source] ?? [], drawn.dotsOf[arrow.target] ?? []];
    for (const from of sources) {
      const to =
        from === sources[0] ? targets[0] : targets.find((it) => it.figure.box.pile === from.figure.box.pile);
      if (!to || to === from) continue;
      const own = found.get(from) ?? new Map();
      found.set(from, own);
      if (!own.has(to) || weight(arrow) > weight(own.get(to).arrow)) own.set(to, { from, to, arrow });
    }
  }
  return [...found.values()].flatMap((own) => [...own.values()]);
}

/** @param {Segment[]} group Between the same two figures. @param {number} most @param {number} turn */
function thin(group, most, turn) {
  if (group.length <= most) return group;
  if (group[0].arrow.is_broken)
    return group.filter((_, index) => index % Math.ceil(group.length / most) === 0);
  const { x, y, width, height } = group[0].to.figure.box;
  // Groups take turns at the middle and to either side of it, and so do not hide each other.
  const middle = x + width / 2 + (((turn + 1) % 3) - 1) * drawn.pitch;
  const distance = (/** @type {Segment} */ { to: { pixel } }) =>
    Math.hypot(pixel[0] - middle, pixel[1] - y - height / 2);
  const central = group.reduce((best, it) => (distance(it) < distance(best) ? it : best));
  return group.filter((it) => it.to === central.to).slice(-MOST_FOR_ONE_DOT);
}

/** @param {Segment} segment */
function draw({ from, to, arrow }) {
  const [[ax, ay], [bx, by]] = [from.pixel, to.pixel];
  const length = Math.hypot(bx - ax, by - ay) || 1;
  // A straight arrow would pass through the dots on its way.
  const isSteep = Math.abs(bx - ax) < drawn.pitch / 2;
  const isInLine = from.figure.box === to.figure.box || isSteep || Math.abs(by - ay) < 1;
  const bend =
    isInLine && length > drawn.pitch * 1.6 ? Math.min(length * 0.16, drawn.pitch * 0.8) / length : 0;
  const [cx, cy] = [(ax + bx) / 2 + (by - ay) * bend, (ay + by) / 2 - (bx - ax) * bend];
  const angle = Math.atan2(by - cy, bx - cx);
  const back = (/** @type {number} */ distance, turn = 0, [x, y] = [bx, by]) => [
    x - distance * Math.cos(angle + turn),
    y - distance * Math.sin(angle + turn),
  ];
  const tip = /** @type {Point} */ (back(dotRadius() + 1));
  const barb = Math.min(Math.max(drawn.pitch / 5, 4), 7, length / 3);
  const head = `M${back(barb, 0.45, tip)}L${tip}L${back(barb, -0.45, tip)}`;
  const element = svg(
    "g",
    { class: classes("arrow", arrow.kind, arrow.is_broken && "broken") },
    svg("path", { class: "shaft", d: `M${ax},${ay}Q${cx},${cy} ${tip}` }),
    svg("path", { d: head }),
  );
  const middle = [(ax + 2 * cx + bx) / 4 - 3, (ay + 2 * cy + by) / 4 - 3];
  if (arrow.is_broken) element.append(svg("path", { d: `M${middle}l6,6m0,-6l-6,6` }));
  return element;
}

/** @param {Arrow[]} arrows */
export function drawThinned(arrows) {
  const name = (/** @type {Dot} */ { figure }) => `${figure.shape.at} ${figure.box.pile.axes}`;
  const all = segments(arrows);
  const isLong = (/** @type {Segment} */ { from, to }) =>
    from.figure.box !== to.figure.box ||
    from.point.some((value, index) => Math.abs(value - to.point[index]) > 1);
  const long = all.filter(isLong).length <= MOST_LONG ? MOST_LONG : 1;
  const most = (/** @type {Segment} */ it) => {
    if (control("all-arrows").checked) return MOST_ON_REQUEST;
    return Math.max(isLong(it) ? long : MOST_SHORT, it.arrow.is_broken ? MOST_BROKEN : 0);
  };
  const groups = Map.groupBy(
    all,
    (it) => `${name(it.from)};${name(it.to)};${it.arrow.is_broken};${isLong(it)}`,
  );
  const kept = [...groups.values()].flatMap((group, turn) => thin(group, most(group[0]), turn));
  return kept.sort((a, b) => weight(a.arrow) - weight(b.arrow)).map(draw);
}

/** @param {Arrow[]} arrows @param {number} instance */
export function drawAround(arrows, instance) {
  return segments(arrows.filter((it) => it.source === instance || it.target === instance)).map(draw);
}
