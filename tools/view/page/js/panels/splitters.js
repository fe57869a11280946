// The edges between the panes, which can be dragged. A double click puts one back.

import { byId } from "../dom.js";
import { recall, store } from "../storage.js";

const KEY = "panes";
const [LEAST, MOST, STEP] = [4, 85, 3];

/** In percent of what holds each pane. @type {Record<string, number | undefined>} */
const sizes = recall("localStorage", KEY, {});

/** @param {string} name @param {HTMLElement} pane @param {"left" | "right" | "top"} edge The one that moves. */
function listen(name, pane, edge) {
  const splitter = byId(`${name}-edge`);
  const [side, sign] = /** @type {const} */ ([
    edge === "top" ? "height" : "width",
    edge === "right" ? 1 : -1,
  ]);
  const inPercent = (/** @type {number} */ pixels) =>
    (100 * pixels) / (pane.parentElement?.getBoundingClientRect()[side] ?? 1);
  const resize = (/** @type {number | undefined} */ wanted) => {
    const size = (sizes[name] = wanted === undefined ? wanted : Math.min(Math.max(wanted, LEAST), MOST));
    document.body.style.setProperty(`--${name}`, size ? `${size}%` : null);
    splitter.ariaValueNow = inPercent(pane.getBoundingClientRect()[side]).toFixed(0);
    store("localStorage", KEY, sizes);
  };
  resize(sizes[name]);
  splitter.addEventListener("dblclick", () => resize(undefined));
  splitter.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    splitter.setPointerCapture(event.pointerId);
  });
  splitter.addEventListener("pointermove", (event) => {
    if (!splitter.hasPointerCapture(event.pointerId)) return;
    const box = pane.getBoundingClientRect();
    resize(inPercent(box[side] + sign * ((edge === "top" ? event.clientY : event.clientX) - box[edge])));
  });
  splitter.addEventListener("keydown", ({ key }) => {
    const direction = ["ArrowLeft", "ArrowUp"].includes(key) ? -1 : Number(key.startsWith("Arrow"));
    if (direction) resize(inPercent(pane.getBoundingClientRect()[side]) + sign * direction * STEP);
  });
}

listen("side", byId("side"), "left");
listen("foot", byId("foot"), "top");
listen("source", byId("source-pane"), "right");
