// Shows who else touches an instance's cells, and the cells beside them.

import { ask, inTurn } from "../api.js";
import { html, svg } from "../dom.js";
import { instanceName } from "../panels/words.js";
import { light, state } from "../state.js";
import { rest, say } from "../status.js";
import { drawAround } from "./arrows.js";
import { dotRadius, drawn, layers, root } from "./canvas.js";

/** @type {Dot | undefined} */
let wanted;

/** @param {number[]} instances @param {"same" | "beside"} kind @param {Set<Dot>} marked */
function marks(instances, kind, marked) {
  const r = dotRadius() + 3.5;
  const dots = [...new Set(instances.flatMap((instance) => drawn.dotsOf[instance] ?? []))];
  const fresh = dots.filter((dot) => !marked.has(dot));
  for (const dot of fresh) marked.add(dot);
  return fresh.map(({ pixel: [cx, cy] }) => svg("circle", { class: kind, cx, cy, r }));
}

const describe = inTurn(async () => {
  const [dot, { scene, shown }] = [wanted, state];
  if (!dot || !scene) return;
  const instance = dot.instances[0];
  const cells = await ask("neighbours", { ...shown, instance });
  if (dot !== wanted || scene !== state.scene) return;
  const [statement, , values] = scene.picture.instances[instance];
  const [same, beside] = [
    cells.flatMap((it) => it.same),
    cells.flatMap((it) => [...it.previous, ...it.next]),
  ];
  const marked = new Set();
  layers.hints.replaceChildren(
    ...marks([instance], "same", marked),
    ...marks(same, "same", marked),
    ...marks(beside, "beside", marked),
    ...drawAround(scene.picture.arrows, instance),
  );
  root.classList.add("hovering");
  const list = (/** @type {boolean} */ is_write) =>
    cells.flatMap((it) => (it.is_write === is_write ? [it.cell] : [])).join(", ");
  say(
    "plain",
    html("code", {}, instanceName(scene.statements[statement], values)),
    ...(list(true) ? [" writes ", html("code", {}, list(true))] : []),
    ...(list(false) ? [" reads ", html("code", {}, list(false))] : []),
    ". Rings: same cell. Dotted: next cell.",
  );
});

/** @param {Dot | undefined} dot */
export function hover(dot) {
  if (dot === wanted) return;
  wanted = dot;
  layers.hints.replaceChildren();
  root.classList.remove("hovering");
  light(dot ? [dot.figure.shape.statement] : []);
  if (dot) describe();
  else rest();
}
