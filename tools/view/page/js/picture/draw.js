// Draws the scene anew whenever it changes, and lets the dots glide to their new places.

import { byId } from "../dom.js";
import { folded, heaviest, unfoldedNests } from "../folds.js";
import { on, region, state } from "../state.js";
import { drawThinned } from "./arrows.js";
import { activate, drawn, layers, root } from "./canvas.js";
import { drawNest } from "./card.js";
import { layOut } from "./layout.js";
import { targets } from "./targets.js";

const GLIDE = { duration: 450, easing: "ease-in-out" };
const MOST_GLIDING = 1500;

/** @param {Dot[][]} before */
function glide(before) {
  if (drawn.dots.size > MOST_GLIDING || matchMedia("(prefers-reduced-motion)").matches) return;
  let hasMoved = false;
  for (const { instances, pixel, element, figure } of drawn.dots.values()) {
    const old = before[instances[0]] ?? [];
    const from = (old.find((it) => `${it.figure.box.pile.axes}` === `${figure.box.pile.axes}`) ?? old[0])
      ?.pixel;
    if (!from || `${from}` === `${pixel}`) continue;
    element.animate({ translate: [`${from[0] - pixel[0]}px ${from[1] - pixel[1]}px`, "0 0"] }, GLIDE);
    hasMoved = true;
  }
  if (hasMoved)
    for (const layer of [layers.shapes, layers.arrows]) layer.animate({ opacity: [0, 0, 1] }, GLIDE);
}

/** @param {Scene} scene */
function drawArrows(scene) {
  const { arrows, instances } = scene.picture;
  const [{ elements, count }, hidden] = [drawThinned(arrows, drawn.dotsOf), folded(scene)];
  const isFolded = arrows.some(
    (it) => hidden.has(instances[it.source][0]) || hidden.has(instances[it.target][0]),
  );
  const words = [
    elements.length < count &&
      `${(count - elements.length).toLocaleString("en")} of ${count.toLocaleString("en")} arrows`,
    isFolded && `${elements.length < count ? "those" : "the arrows"} of folded statements`,
  ].filter(Boolean);
  layers.arrows.append(...elements);
  byId("hidden-arrows").textContent = words.length ? `Hidden: ${words.join(", and ")}` : "";
}

/** Tells when the elements of the picture are new. */
export const redrawn = new EventTarget();
let sample = "";

function draw() {
  const [{ scene }, pane] = [state, byId("picture")];
  if (!scene || pane.hidden) return;
  const focused = root.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  const [before, active] = [drawn.dotsOf, drawn.active?.shape.name];
  const layout = layOut(scene, unfoldedNests(scene), [pane.offsetWidth, pane.offsetHeight]);
  for (const layer of Object.values(layers)) layer.replaceChildren();
  for (const map of [drawn.dots, drawn.grips, drawn.areas, drawn.axes, drawn.handles]) map.clear();
  Object.assign(drawn, { pitch: layout.pitch, planes: [], targets: targets(layout), dotsOf: [] });
  root.style.setProperty("--reach", `${Math.min(Math.max(layout.pitch / 4, 4), 9)}px`);
  root.setAttribute("width", String(layout.width));
  root.setAttribute("height", String(layout.height));
  for (const box of layout.nests) drawNest(box, scene);
  drawArrows(scene);

  const figures = [...drawn.handles.keys()];
  const main = figures.find((figure) => figure.shape.statement === heaviest(scene));
  const isSameRegion = sample.startsWith(`${state.shown?.revision} ${state.region} `);
  activate(
    figures.find((figure) => isSameRegion && figure.shape.name === active) ??
      (region().lesson ? figures[0] : main),
  );
  if (!isSameRegion && main) pane.scrollTop = (main.box.chips[0]?.y ?? main.box.y) - 30;
  if (focused) {
    const stops = /** @type {SVGElement[]} */ ([...root.querySelectorAll("[data-key]")]);
    const stop = stops.find((it) => it.dataset.key === focused) ?? stops[0];
    const grip = drawn.grips.get(stop);
    if (grip?.figure) activate(grip.figure);
    stop.focus({ preventScroll: true });
  }
  // An instance keeps its number only while the sizes stay.
  const now = `${state.shown?.revision} ${state.region} ${scene.sizes} ${scene.picture.instances.length}`;
  if (now === sample) glide(before);
  sample = now;
  redrawn.dispatchEvent(new Event("draw"));
}

on(["scene", "folds"], draw);
byId("all-arrows").addEventListener("change", draw);
new ResizeObserver(draw).observe(byId("picture"), { box: "border-box" });
