// A statement in one plane: its polygon, dots, handles and label.

import { classes, svg, tone } from "../dom.js";
import { minor } from "../folds.js";
import { dotRadius, drawn, layers, polygon, rectangle } from "./canvas.js";
import { LINE } from "./labels.js";
import { stagger, toPixel } from "./layout.js";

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
export function grippable(element, grip, key, label) {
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
export function drawFigure(box, number, scene) {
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
