// The lasting line: whether the script is legal, and which loops are parallel.

import { byId, counted, html, percent } from "../dom.js";
import { minor } from "../folds.js";
import { isCurrent, isOfRegion, on, region, state, subject } from "../state.js";
import { coloured } from "./words.js";

/** Such as `S0, S2–S5`. @param {Scene} scene @param {number[]} statements */
function names(scene, statements) {
  const sorted = statements.toSorted((a, b) => a - b);
  const starts = sorted.filter((it) => !sorted.includes(it - 1));
  const ends = sorted.filter((it) => !sorted.includes(it + 1));
  const run = (/** @type {number} */ start, /** @type {number} */ index) =>
    [...new Set([start, ends[index]])]
      .map((it) => scene.statements[it].name)
      .join(ends[index] - start > 1 ? "–" : ", ");
  return starts.map(run).join(", ");
}

/**
 * Those around the same statements go together, and those around minor ones are only counted.
 * @param {Scene} scene @param {Loop[]} loops
 */
function listed(scene, loops) {
  const lesser = minor(scene);
  const major = loops.filter((it) => it.statements.some((it) => !lesser.includes(it)));
  const shown = major.length && loops.length > 2 ? major : loops;
  const alike = [...Map.groupBy(shown, (it) => `${it.statements}`).values()];
  const byNames = Map.groupBy(alike, (own) => [...new Set(own.map((it) => it.name))].join(", "));
  const groups = [...byNames].map(([words, all]) => {
    const statements = new Set(all.flatMap((own) => own[0].statements));
    return [html("b", {}, words), " of ", ...coloured(names(scene, [...statements]))];
  });
  const rest = shown.length < loops.length ? [`; ${counted(loops.length - shown.length, "minor loop")}`] : [];
  return [...groups.flatMap((words, index) => (index ? ["; ", ...words] : words)), ...rest];
}

/** For each statement, the outermost loop that could have threads. @param {Scene} scene @returns {Loop[]} */
function candidates({ picture }) {
  const planes = picture.nests
    .flatMap((it) => it.piles)
    .flatMap((pile) => pile.planes.map((plane) => ({ pile, plane })));
  const pairs = planes.flatMap(({ pile, plane }) =>
    [pile.axis, plane.axis].flatMap((axis) =>
      axis?.could_be_parallel ? plane.shapes.map(({ statement }) => ({ axis, statement })) : [],
    ),
  );
  pairs.sort((a, b) => a.axis.threads_at.length - b.axis.threads_at.length);
  const outermost = [...Map.groupBy(pairs, (it) => it.statement).values()].map((own) => own[0]);
  const loops = [...Map.groupBy(outermost, (it) => `${it.axis.threads_at}`).values()];
  return loops.map((own) => ({ name: own[0].axis.threads_name, statements: own.map((it) => it.statement) }));
}

/** @param {Scene} scene */
function threads(scene) {
  const parallel = scene.marked.filter((it) => !it.is_vector);
  if (parallel.length === 0) {
    const free = candidates(scene);
    return free.length
      ? ["No loop is parallel yet. Can be: ", ...listed(scene, free), "."]
      : ["No loop can be parallel in this order."];
  }
  const inside = [...new Set(parallel.flatMap((it) => it.statements))];
  const share = inside.reduce((sum, it) => sum + scene.statements[it].share, 0);
  const effect = region().has_threads ? `${percent(share)} of the work` : "but this build has no threads";
  return [html("b", { class: "good" }, "∥ Parallel: "), ...listed(scene, parallel), ` (${effect}).`];
}

/** @param {Scene} scene @returns {(Node | string)[]} */
function verdict(scene) {
  const bad = (/** @type {string} */ words) => html("b", { class: "bad" }, `✕ ${words} `);
  if (subject.source_error !== null)
    return [bad("The source has an error,"), "so the script cannot be judged."];
  const error = state.reading.diagnostics.find((it) => !it.is_warning);
  if (error && !isCurrent())
    return [bad(`The script has an error in line ${error.line}.`), "This is its last good picture."];
  const step = state.shown?.step ?? scene.steps.length;
  const isEnd = step >= scene.steps.length || scene.versions.some((it) => it.last_step === step);
  if (scene.violation) {
    const culprit = isEnd ? "Illegal: the script" : `Step ${step}`;
    return [
      bad(`${culprit} ${scene.violation}.`),
      error ? "" : "The script is legal, since later steps mend that.",
    ];
  }
  const what =
    step === 0
      ? "Legal: the source's order"
      : isEnd && !error
        ? "The script is legal"
        : error
          ? "This order is legal"
          : `Step ${step} is legal`;
  const vectors = scene.marked.filter((it) => it.is_vector);
  return [
    error ? bad(`A build refuses line ${error.line} of the script.`) : "",
    html("b", { class: "good" }, `✓ ${what}. `),
    ...threads(scene),
    ...(vectors.length ? [" Vectors: ", ...listed(scene, vectors), "."] : []),
  ];
}

on(
  ["diagnostics", "files"],
  () => state.scene && isOfRegion() && byId("verdict").replaceChildren(...verdict(state.scene)),
);
