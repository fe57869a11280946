// Undo and redo, for typing and gestures alike.

import { draft, keep } from "./draft.js";
import { announce, on, region, show, state, subject } from "./state.js";

const PAUSE_MS = 800;

/** @typedef {{script: string, step: number | null}} Snapshot */
/** @typedef {{past: Snapshot[], future: Snapshot[]}} History */

/** One for a whole file, and one for each lesson. @type {Map<number, History>} */
const histories = new Map();
let lastKey = -Infinity;

const key = () => (region().lesson ? state.region : -1);

export function history() {
  // Undoing a draft that has outlived a reload leads to what the file holds now.
  const isRestored = (draft.scripts[key()] ?? subject.script) !== subject.script;
  const past = isRestored ? [{ script: subject.script, step: null }] : [];
  const found = histories.get(key()) ?? { past, future: [] };
  histories.set(key(), found);
  return found;
}

on(["script"], () => keep({ region: region().title, scripts: { ...draft.scripts, [key()]: state.script } }));

/** @param {string} script @param {number | null} step @param {{isTyped?: boolean, aim?: Aim}} how */
export function edit(script, step, { isTyped = false, aim = null } = {}) {
  const continues = isTyped && performance.now() - lastKey < PAUSE_MS;
  lastKey = isTyped ? performance.now() : -Infinity;
  if (script !== state.script) {
    if (!continues) history().past.push({ script: state.script, step: state.step });
    history().future = [];
  }
  return show(script, step, aim);
}

/** @param {Snapshot[]} from @param {Snapshot[]} to */
function travel(from, to) {
  const snapshot = from.pop();
  if (!snapshot) return;
  to.push({ script: state.script, step: state.step });
  lastKey = -Infinity;
  show(snapshot.script, snapshot.step);
}

export function undo() {
  travel(history().past, history().future);
}

export function redo() {
  travel(history().future, history().past);
}

/** @param {number} number */
export function openRegion(number) {
  Object.assign(state, { region: number, span: null });
  announce("region");
  return show(draft.scripts[key()] ?? subject.script, null, "running");
}
