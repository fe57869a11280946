// Dependences, as arrows between dots.

import { classes, control, svg } from "../dom.js";
import { dotRadius, drawn } from "./canvas.js";
import { thinned } from "./thinning.js";

/** @param {Arrow} arrow */
const weight = ({ is_broken, kind }) => (is_broken ? 2 : 0) + (kind === "flow" ? 1 : 0);

/**
 * One for each pair of dots. Piles are joined only in the projection of the outer loops.
 * @param {Arrow[]} arrows @param {Dot[][]} dotsOf
 */
function segments(arrows, dotsOf) {
  /** @type {Map<Dot, Map<Dot, Segment>>} */
  const found = new Map();
  for (const arrow of arrows) {
    const [sources, targets] = [dotsOf[arrow.source] ?? [], dotsOf[arrow.target] ?? []];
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

/** Also counts all that there are. @param {Arrow[]} arrows @param {Dot[][]} dotsOf */
export function drawThinned(arrows, dotsOf) {
  const all = segments(arrows, dotsOf);
  const kept = thinned(all, control("all-arrows").checked).sort((a, b) => weight(a.arrow) - weight(b.arrow));
  return { elements: kept.map(draw), count: all.length };
}

/** @param {Arrow[]} arrows @param {number} instance */
export function drawAround(arrows, instance) {
  const own = arrows.filter((it) => it.source === instance || it.target === instance);
  return segments(own, drawn.dotsOf).map(draw);
}
