// Draws the scene anew whenever it changes, and lets the dots glide to their new places.

import { byId, classes, svg, tone } from "../dom.js";
import { folded, heaviest, minor, unfold, unfoldedNests } from "../folds.js";
import { on, region, state } from "../state.js";
import { drawThinned } from "./arrows.js";
import { drawAcross, drawTileEdges, drawUp } from "./axes.js";
import { activate, dotRadius, drawn, layers, polygon, rectangle, root } from "./canvas.js";
import { LINE } from "./labels.js";
import { layOut, stagger, toPixel } from "./layout.js";
import { targets } from "./targets.js";

const GLIDE = { duration: 450, easing: "ease-in-out" };
const MOST_GLIDING = 1500;
const HANDLE = 8;

/** @type {[Point, string][]} */
const HANDLES = [
  [[1, 1], "top right"],
  [[1, 0], "right"],
  [[0, 1], "top"],
  [[-1, 1], "top left"],
  [[-1, 0], "left"],
  [[-1, -1], "bottom left"],
  [[0, -1], "bottom"],
  [[1, -1], "bottom right"],
];

/**
 * @template {SVGElement} T
 * @param {T} element @param {Grip} grip @param {string} key @param {string} label
 */
function grippable(element, grip, key, label) {
  drawn.grips.set(element, grip);
  element.dataset.key = key;
  Object.assign(element, { tabIndex: 0, role: "button", ariaLabel: label });
  return element;
}

/** @param {Figure} figure @param {string} key */
function drawHandles(figure, key) {
  const pixels = figure.shape.outline.map(figure.place);
  // A box around a corner dot starts inside them.
  const away = Math.max(drawn.pitch * 0.42, 13);
  const along = (/** @type {0 | 1} */ direction, /** @type {number} */ side) => {
    const values = pixels.map((pixel) => pixel[direction]);
    const [least, most] = [Math.min(...values) - away, Math.max(...values) + away];
    return (least + most) / 2 + (side * (most - least)) / 2;
  };
  const { plane, pile } = figure.box;
  const group = svg("g", { class: `handles ${tone(figure.shape.statement)}` });
  for (const [handle, name] of HANDLES) {
    if (!pile.axis || pixels.length === 0 || (handle[1] !== 0 && !plane.axis)) continue;
    const corner = { x: along(0, handle[0]) - HANDLE / 2, y: along(1, -handle[1]) - HANDLE / 2 };
    const element = rectangle(
      { ...corner, width: HANDLE, height: HANDLE },
      "handle",
      handle.includes(0) ? 1 : 4,
    );
    const label = `${name} handle of ${figure.shape.name}`;
    group.append(grippable(element, { kind: "handle", figure, handle }, `handle ${key} ${name}`, label));
  }
  drawn.handles.set(figure, group);
  return group;
}

/** @param {Chip} chip @param {Figure} figure @param {Scene} scene @param {string} key */
function drawLabel(chip, figure, scene, key) {
  const { shape, head, lines, x, y } = chip;
  const words = `${shape.name}: ${scene.statements[shape.statement].text}`;
  const line = (/** @type {string} */ text, /** @type {number} */ row) => {
    const parts = row ? [text] : [svg("tspan", { class: "head" }, head), text.slice(head.length)];
    return svg("text", { x: x + 6, y: y + LINE * (row + 1) }, ...parts);
  };
  const kind = classes("chip", tone(shape.statement), minor(scene).includes(shape.statement) && "minor");
  const label = svg(
    "g",
    { class: kind },
    svg("title", {}, words),
    rectangle(chip, "", 5),
    ...lines.map(line),
  );
  layers.labels.append(
    grippable(label, { kind: "label", at: shape.at, text: shape.name, figure }, `label ${key}`, words),
  );
}

/** @param {PlaneBox} box @param {number} number @param {Scene} scene */
function drawFigure(box, number, scene) {
  const [shape, count] = [box.plane.shapes[number], box.plane.shapes.length];
  const offset = (number - (count - 1) / 2) * stagger(drawn.pitch, count);
  /** @type {Figure} */
  const figure = {
    shape,
    box,
    place: ([x, y]) => [toPixel(box.scales[0], x) + offset, toPixel(box.scales[1], y) + offset],
  };
  const [key, colour] = [`${shape.name} ${box.pile.axes}`, tone(shape.statement)];
  const area = polygon(shape.outline.map(figure.place), `area ${colour}`);
  area.style.opacity = String(Math.min(0.16, 0.36 / count));
  drawn.areas.set(area, figure);
  layers.shapes.append(area);

  const dots = svg("g", { class: `dots ${colour}` });
  for (const [point, instances] of shape.dots) {
    const pixel = figure.place(point);
    const element = svg("circle", { cx: pixel[0], cy: pixel[1], r: dotRadius() });
    const dot = { figure, point, pixel, instances, element };
    drawn.dots.set(element, dot);
    drawn.grips.set(element, { kind: "dots", figure });
    for (const instance of instances) (drawn.dotsOf[instance] ??= []).push(dot);
    dots.append(element);
  }
  layers.dots.append(dots);

  if (box.chips[number]) drawLabel(box.chips[number], figure, scene, key);
  // The dots lie beneath the labels, but come after their own for the keyboard.
  const ring = polygon(shape.outline.map(figure.place), "focus-ring");
  layers.labels.append(
    grippable(ring, { kind: "dots", figure }, `dots ${key}`, `dots of ${shape.name}`),
    drawHandles(figure, key),
  );
}

/** @param {Position} at @param {Point} corner @param {string} text @param {string} name @param {string} key */
function drawGrip(at, [x, y], text, name, key) {
  const box = { x, y, width: 18 + text.length * 6.5, height: 18 };
  const knobs = [5, 9, 13].map((row) => `M${x + 6},${y + row}h0m4,0h0`).join("");
  const parts = [
    rectangle(box, "", 4),
    svg("path", { d: knobs }),
    svg("text", { x: x + 17, y: y + 13 }, text),
  ];
  const grip = svg("g", { class: "grip" }, svg("title", {}, `Move ${name}`), ...parts);
  layers.labels.append(grippable(grip, { kind: "label", at, text: name }, key, name));
}

/** @param {NestBox} box @param {Scene} scene */
function drawFolded({ nest, x, y, width, height }, scene) {
  const names = nest.folded.map((it) => scene.statements[it].name).join(", ");
  const transform = nest.piles.length
    ? `translate(${x + width - 8},${y + 16})`
    : `translate(${x + 14},${y + height / 2 - 24})rotate(-90)`;
  const words = svg(
    "text",
    { class: "folded", transform },
    svg("title", {}, `Unfold ${names}`),
    `${nest.folded.length} folded`,
  );
  words.addEventListener("click", () => unfold(scene, nest.folded));
  layers.labels.append(words);
}

/** @param {NestBox} box @param {Scene} scene */
function drawNest(box, scene) {
  const { at } = box.nest;
  layers.frames.append(rectangle(box, "card", 10));
  if (box.nest.folded.length) drawFolded(box, scene);
  if (box.piles.length === 0) return;
  drawGrip(at, [box.x + 4, box.y + 3], `Nest ${at[0] + 1}`, `nest ${at[0] + 1}`, `nest ${at}`);
  const threaded = scene.marked.filter((it) => !it.is_vector);
  const around = (/** @type {Position} */ inner) =>
    threaded.filter((it) => `${inner.slice(0, it.at.length)}` === `${it.at}`);
  const shapes = box.nest.piles.flatMap((pile) => pile.planes).flatMap((plane) => plane.shapes);
  const names = [...new Set(shapes.flatMap((shape) => around(shape.at)).map((it) => it.name))];
  if (names.length)
    layers.frames.append(
      svg("text", { class: "threads", x: box.x + 70, y: box.y + 16 }, `∥ ${names.join(", ")}`),
    );
  for (const pile of box.piles) {
    const [first, last] = [pile.planes[0], pile.planes[pile.planes.length - 1]];
    const shared = { ...first, height: last.y + last.height - first.y };
    if (first !== last) layers.frames.append(rectangle(shared, "pile", 3));
    for (const plane of pile.planes) {
      const { axis } = plane.plane;
      drawn.planes.push(plane);
      layers.frames.append(
        rectangle(plane, classes("plane", around(plane.plane.shapes[0].at).length > 0 && "has-threads"), 3),
      );
      drawTileEdges(plane);
      plane.plane.shapes.forEach((_, number) => drawFigure(plane, number, scene));
      drawUp(plane);
      if (axis && plane.plane.shapes.length > 1) {
        const key = `loop ${axis.at} ${pile.pile.axes}`;
        drawGrip(axis.at, [plane.x + plane.width + 1, plane.y], "", `loop ${axis.name}`, key);
      }
    }
    drawAcross(pile);
  }
}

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
