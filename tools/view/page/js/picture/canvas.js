// What is on the screen now, for those who point at it.

import { byId, svg } from "../dom.js";

const FEW_PLANES = 2;

export const layers = {
  frames: svg("g"),
  shapes: svg("g"),
  arrows: svg("g", { class: "arrows" }),
  dots: svg("g"),
  labels: svg("g"),
  /** What hovering adds. */
  hints: svg("g", { class: "hints" }),
  selection: svg("g", { class: "hints" }),
  shadow: svg("g", { class: "shadow" }),
};

export const root = svg("svg", { role: "application", "aria-label": "The loops" }, ...Object.values(layers));
byId("picture").append(root);

export const drawn = {
  pitch: 0,
  /** @type {PlaneBox[]} */
  planes: [],
  /** @type {Target[]} */
  targets: [],
  /** By instance, one in each projection that shows it. The first is in that of the outer loops. @type {Dot[][]} */
  dotsOf: [],
  /** @type {Map<EventTarget | null, Dot>} */
  dots: new Map(),
  /** @type {Map<EventTarget | null, Grip>} */
  grips: new Map(),
  /** @type {Map<EventTarget | null, Figure>} */
  areas: new Map(),
  /** @type {Map<EventTarget | null, Axis>} */
  axes: new Map(),
  /** Each figure's handles. @type {Map<Figure, SVGElement>} */
  handles: new Map(),
  /** The one that was pointed at last. @type {Figure | undefined} */
  active: undefined,
};

/** In a picture of few planes, each shows the handles of one figure. @param {Figure | undefined} figure */
export function activate(figure) {
  drawn.active = figure;
  for (const [owner, handles] of drawn.handles) {
    const isFirst = owner.shape === owner.box.plane.shapes[0];
    const standsIn = drawn.planes.length <= FEW_PLANES && owner.box !== figure?.box && isFirst;
    handles.classList.toggle("active", owner === figure || standsIn);
  }
}

/** @param {{clientX: number, clientY: number}} event @returns {Point} */
export function pixelOf({ clientX, clientY }) {
  const { left, top } = root.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/** @param {Box} box @param {Point} pixel */
export function contains({ x, y, width, height }, pixel) {
  return pixel[0] >= x && pixel[0] <= x + width && pixel[1] >= y && pixel[1] <= y + height;
}

/** @param {Box} box @param {string} kind */
export function rectangle({ x, y, width, height }, kind, rx = 6) {
  return svg("rect", { class: kind, x, y, width, height, rx });
}

/** Its thick round stroke makes a line or a point an area too. @param {Point[]} pixels @param {string} kind */
export function polygon(pixels, kind) {
  const d = pixels.length ? `M${pixels.join("L")}l0,0.01Z` : "";
  return svg("path", { class: kind, d, "stroke-width": Math.min(drawn.pitch * 0.5, 20) });
}

export function dotRadius() {
  return Math.max(Math.min(drawn.pitch / 8, 5), 2.2);
}
