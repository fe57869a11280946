// Dependences. Where there are too many to read, those of one dot stand for the rest.

import { classes, control, svg } from "../dom.js";
import { dotRadius, drawn } from "./canvas.js";

const MOST_IN_PLANE = 64;
const MOST_BETWEEN_PLANES = 14;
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

/** @param {Segment[]} group Between the same two figures. */
function thin(group) {
  const { from, to, arrow } = group[0];
  const usual = from.figure.box === to.figure.box ? MOST_IN_PLANE : MOST_BETWEEN_PLANES;
  const most = control("all-arrows").checked
    ? MOST_ON_REQUEST
    : Math.max(usual, arrow.is_broken ? MOST_BROKEN : 0);
  if (group.length <= most) return group;
  if (arrow.is_broken) return group.filter((_, index) => index % Math.ceil(group.length / most) === 0);
  const { x, y, width, height } = to.figure.box;
  const distance = (/** @type {Segment} */ { to: { pixel } }) =>
    Math.hypot(pixel[0] - x - width / 2, pixel[1] - y - height / 2);
  const central = group.reduce((best, it) => (distance(it) < distance(best) ? it : best));
  return group.filter((it) => it.to === central.to).slice(0, most);
}

/** @param {Segment} segment */
function draw({ from, to, arrow }) {
  const [[ax, ay], [bx, by]] = [from.pixel, to.pixel];
  const length = Math.hypot(bx - ax, by - ay) || 1;
  // A straight arrow would pass through the dots on its way.
  const isLong = length > drawn.pitch * 1.6 && (from.figure.box === to.figure.box || Math.abs(by - ay) < 1);
  const bend = isLong ? Math.min(length * 0.16, 26) / length : 0;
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
  const groups = Map.groupBy(
    segments(arrows),
    (it) => `${name(it.from)};${name(it.to)};${it.arrow.is_broken}`,
  );
  const kept = [...groups.values()].flatMap(thin);
  return kept.sort((a, b) => weight(a.arrow) - weight(b.arrow)).map(draw);
}

/** @param {Arrow[]} arrows @param {number} instance */
export function drawAround(arrows, instance) {
  return segments(arrows.filter((it) => it.source === instance || it.target === instance)).map(draw);
}
