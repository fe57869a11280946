// Nested parallel coordinates: an axis of instances over an axis of cells, each divided by its outer coordinate.

import { ask, inTurn } from "../api.js";
import { byId, control, html, percent, svg, tone } from "../dom.js";
import { heaviest } from "../folds.js";
import { instanceName } from "../panels/words.js";
import { light, on, state } from "../state.js";
import { rest, say } from "../status.js";

const [LEFT, TOP, BOTTOM, HEIGHT] = [64, 22, 96, 122];
const choice = control("statement");

/**
 * @param {(string | number)[]} outer The outer coordinate of each place along the axis.
 * @param {string} name @param {number} y @param {number} width
 */
function axis(outer, name, y, width) {
  const [unit, away] = [width / outer.length, y === TOP ? -1 : 1];
  const baseline = y + (away < 0 ? -8 : 17);
  const starts = [...outer.keys()].filter((place) => outer[place] !== outer[place - 1]);
  const marks = unit < 3 ? [] : outer.map((_, place) => `M${LEFT + (place + 0.5) * unit},${y}v${3 * away}`);
  const edges = [...starts, outer.length].map((place) => `M${LEFT + place * unit},${y}v${14 * away}`);
  const labels = starts.flatMap((start, index) => {
    const end = starts[index + 1] ?? outer.length;
    const place = { class: "tick", x: LEFT + ((start + end) / 2) * unit, y: baseline };
    return (end - start) * unit < 16 ? [] : [svg("text", place, String(outer[start]))];
  });
  const d = [`M${LEFT},${y}h${width}`, ...marks, ...(width / starts.length < 3 ? [] : edges)].join("");
  const title = svg("text", { class: "title up", x: LEFT - 8, y: baseline }, name);
  return svg("g", { class: "axis" }, svg("path", { class: "line", d }), title, ...labels);
}

/** The coordinate of each instance along its outermost loop, and that loop's name. @param {Scene} scene */
function outerLoops(scene) {
  /** @type {Map<number, [number, string]>} */
  const found = new Map();
  for (const pile of scene.picture.nests.flatMap((nest) => nest.piles).filter((it) => it.axes[1] === 1)) {
    for (const [[x], instances] of pile.planes
      .flatMap((plane) => plane.shapes)
      .flatMap((shape) => shape.dots)) {
      for (const instance of instances) found.set(instance, [x, pile.axis?.name ?? ""]);
    }
  }
  return found;
}

/** @param {AccessLines} access @param {Scene} scene @param {number} statement */
function diagram({ access, is_write, sides, lines, cells: names, row }, scene, statement) {
  const width = byId("accesses").clientWidth - LEFT - 48;
  const cells = sides.reduce((product, side) => product * side[1], 1);
  const [first, rows] = sides[0] ?? [0, 1];
  const outer = outerLoops(scene);
  const times = lines.map(([instance]) => outer.get(instance)?.[0] ?? 0);
  // Only the rows are marked where the cells are too many.
  const places = cells <= width ? cells : Math.min(rows, width);
  const rowOf = Array.from({ length: places }, (_, place) => first + Math.floor((place * rows) / places));
  const paths = lines.map(([instance, cell], time) => {
    const [from, to] = [(time + 0.5) / lines.length, (cell + 0.5) / cells].map((it) => LEFT + it * width);
    const path = svg("path", { class: "link", d: `M${from},${TOP}L${to},${BOTTOM}` });
    const words = instanceName(scene.statements[statement], scene.picture.instances[instance][2]);
    path.addEventListener("pointerenter", () =>
      say("plain", html("code", {}, words), is_write ? " writes " : " reads ", html("code", {}, names[time])),
    );
    path.addEventListener("pointerleave", rest);
    return path;
  });
  const drawing = svg(
    "svg",
    { width: width + LEFT + 8, height: HEIGHT, role: "img", "aria-label": access },
    ...paths,
    axis(times, outer.get(lines[0]?.[0])?.[1] ?? "", TOP, width),
    axis(rowOf, sides.length > 1 ? row : "cell", BOTTOM, width),
  );
  const caption = html("figcaption", {}, is_write ? "Writes " : "Reads ", html("code", {}, access));
  return html("figure", { class: tone(statement) }, caption, drawing);
}

const draw = inTurn(async () => {
  const [{ scene, shown }, statement] = [state, Number(choice.value)];
  if (state.tab !== "accesses" || !scene) return;
  const accesses = await ask("accesses", { ...shown, statement });
  byId("accesses").replaceChildren(...accesses.map((access) => diagram(access, scene, statement)));
  light([statement]);
});

let chosenIn = "";
on(["scene"], () => {
  if (!state.scene) return;
  const { statements } = state.scene;
  const isKept = chosenIn === `${state.region}` && statements[Number(choice.value)];
  const chosen = isKept ? choice.value : heaviest(state.scene);
  chosenIn = `${state.region}`;
  choice.replaceChildren(
    ...statements.map(({ name, text, share }, value) =>
      html("option", { value }, `${name} (${percent(share)}): ${text}`),
    ),
  );
  choice.value = String(chosen);
  draw();
});
choice.addEventListener("change", draw);
new ResizeObserver(draw).observe(byId("accesses"), { box: "border-box" });
