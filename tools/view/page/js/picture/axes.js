// Axes, with their numbers and the edges of tiles.

import { classes, svg } from "../dom.js";
import { drawn, layers } from "./canvas.js";
import { hasHeading, nameOf, toPixel } from "./layout.js";

/** @param {Scale} scale @param {number} step @param {number} margin */
function multiples({ least, most }, step, margin = 0) {
  const first = Math.ceil((least + margin) / step);
  const length = Math.floor(most / step) - first + 1;
  return length > 200 ? [] : Array.from({ length }, (_, index) => (first + index) * step);
}

/** @param {Scale} scale @param {number} room Pixels for one number. */
function ticks(scale, room) {
  const least = Math.max(room / Math.abs(scale.pitch), 1);
  const unit = 10 ** Math.floor(Math.log10(least));
  return multiples(scale, unit * ([1, 2, 5].find((factor) => factor * unit >= least) ?? 10));
}

/** @param {Axis} axis */
export function inWords(axis) {
  const nature = axis.is_parallel ? "parallel" : axis.could_be_parallel ? "can be parallel" : "sequential";
  const words = [
    `Loop ${axis.name}${axis.date === axis.name ? "" : ` = ${axis.date}`}`,
    nature,
    ...axis.notes,
  ];
  return words.join(", ");
}

/**
 * @param {Axis} axis @param {Point} from @param {Point} to
 * @param {string} key Tells it from the same loop's axes in other projections.
 */
function line(axis, from, to, key) {
  const d = `M${from}L${to}`;
  const element = svg(
    "g",
    {
      class: classes(
        "axis",
        axis.is_parallel ? "is-parallel" : axis.could_be_parallel && "could-be-parallel",
      ),
      tabindex: 0,
      role: "button",
      "aria-label": inWords(axis),
      "data-key": `axis ${axis.at} ${key}`,
    },
    svg("path", { class: "reach", d }),
    svg("path", { class: "line", d }),
    svg("path", { class: "gap", d }),
  );
  drawn.axes.set(element, axis);
  layers.labels.append(element);
  return element;
}

/** @param {PileBox} box */
export function drawAcross({ pile, planes }) {
  if (!pile.axis) return;
  const { x, y: top, width, height, scales } = planes[planes.length - 1];
  const y = top + height + 3;
  const room = 8 + 6 * Math.max(String(scales[0].least).length, String(scales[0].most).length);
  line(pile.axis, [x, y], [x + width, y], `across ${pile.axes}`).append(
    svg("text", { class: "title", x: x + width + 4, y: y + 4 }, nameOf(pile.axis)),
    ...ticks(scales[0], room).map((value) =>
      svg("text", { class: "tick", x: toPixel(scales[0], value), y: y + 15 }, String(value)),
    ),
    svg("text", { class: "note", x, y: y + 29 }, pile.axis.notes.join(", ")),
  );
}

/** @param {PlaneBox} box */
export function drawUp({ plane, pile, x, y, height, scales }) {
  if (!plane.axis) return;
  const [name, notes] = [
    nameOf(plane.axis),
    svg("tspan", { class: "note", dx: 6 }, plane.axis.notes.join(", ")),
  ];
  line(plane.axis, [x - 3, y + height], [x - 3, y], `up ${pile.axes}`).append(
    hasHeading(plane.axis)
      ? svg("text", { class: "title", x: x - 8, y: y - 4 }, name, notes)
      : svg("text", { class: "title up", x: x - 9, y: y + 9 }, name),
    ...ticks(scales[1], 14).map((value) =>
      svg("text", { class: "tick up", x: x - 9, y: toPixel(scales[1], value) + 3 }, String(value)),
    ),
  );
}

/** @param {PlaneBox} box */
export function drawTileEdges({ plane, pile, x, y, width, height, scales }) {
  const edges = (/** @type {Axis | null} */ axis, /** @type {Scale} */ scale) =>
    (axis?.tiles ?? [])
      .flatMap((size) => multiples(scale, size, 1))
      .map((value) => toPixel(scale, value - 0.5));
  const d = [
    ...edges(pile.axis, scales[0]).map((at) => `M${at},${y}v${height}`),
    ...edges(plane.axis, scales[1]).map((at) => `M${x},${at}h${width}`),
  ];
  if (d.length) layers.frames.append(svg("path", { class: "tile-edges", d: d.join("") }));
}
