// The card of a nest, with its planes and axes.

import { classes, svg } from "../dom.js";
import { unfold } from "../folds.js";
import { drawAcross, drawTileEdges, drawUp } from "./axes.js";
import { drawn, layers, rectangle } from "./canvas.js";
import { drawFigure, grippable } from "./figure.js";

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
export function drawNest(box, scene) {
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
