// What pointing tells: who else touches an instance's cells or those beside them, and why a loop is sequential.

import { ask, inTurn } from "../api.js";
import { html, svg } from "../dom.js";
import { instanceName } from "../panels/words.js";
import { isCurrent, light, state } from "../state.js";
import { rest, say } from "../status.js";
import { drawAround } from "./arrows.js";
import { inWords } from "./axes.js";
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

/** @type {Axis | undefined} */
let wantedAxis;

/** The arrows that keep a loop sequential may be those of a folded statement. */
const describeAxis = inTurn(async () => {
  const axis = wantedAxis;
  if (!axis) return;
  const action = axis.is_parallel ? "take the threads from" : "give threads to";
  if (axis.is_parallel || axis.could_be_parallel)
    return say("plain", `${inWords(axis)}. Click to ${action} ${axis.threads_name}.`);
  const gesture = { kind: "parallelize", at: axis.threads_at };
  const why = isCurrent() && (await ask("gesture", { ...state.shown, gesture })).preview?.violation;
  if (axis === wantedAxis) say("plain", `${inWords(axis)}.${why ? ` With threads, it ${why}.` : ""}`);
});

/** @param {Axis | undefined} axis */
export function hoverAxis(axis) {
  if (axis === wantedAxis) return;
  wantedAxis = axis;
  if (axis) describeAxis();
  else rest();
}
