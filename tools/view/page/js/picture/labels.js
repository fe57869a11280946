// The label of a statement: its name, its share of the work, its text and its line. It wraps rather than ends.

import { percent } from "../dom.js";
import { region, sourceLines } from "../state.js";

export const LETTER = 6.7;
export const LINE = 14;
const PADDING = { x: 12, y: 6 };
const MOST_LINES = 8;
const LONGEST_QUOTE = 180;

/** The model has no words for what goes on inside a loop that ends on data. @param {Statement} statement */
function text({ text, extent }) {
  if (!extent) return text;
  const quoted = sourceLines()
    .slice(extent[0] - 1, extent[1])
    .join(" ")
    .replace(/\s+/g, " ")
    .trim();
  return quoted.length > LONGEST_QUOTE ? `${quoted.slice(0, LONGEST_QUOTE)}…` : quoted;
}

/** Its number stays with its word. @param {Statement} statement */
function place({ line, extent }) {
  if (extent && extent[0] < extent[1]) return ` ·\u00a0lines\u00a0${extent.join("–")}`;
  return line ? ` ·\u00a0line\u00a0${line}` : "";
}

/** @param {string} whole @param {number} letters */
function wrap(whole, letters) {
  const lines = whole.match(new RegExp(`\\S.{0,${letters - 1}}(?= |$)|\\S{${letters}}`, "g")) ?? [];
  return lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES - 1), "…"] : lines;
}

/**
 * With no `letters` for a line, it is the name alone.
 * @param {Shape} shape @param {Scene} scene @param {number} letters
 * @returns {Chip}
 */
export function chip(shape, scene, letters) {
  const statement = scene.statements[shape.statement];
  const hasShare = letters > 0 && !region().lesson && scene.statements.length > 1;
  const head = hasShare ? `${shape.name} ${percent(statement.share)}` : shape.name;
  const lines = letters
    ? wrap(`${head} ${text(statement)}${place(statement)}`, Math.max(letters, head.length))
    : [head];
  const width = Math.max(...lines.map((it) => it.length)) * LETTER + PADDING.x;
  return { shape, head, lines, x: 0, y: 0, width, height: lines.length * LINE + PADDING.y };
}

/** Lets them flow into rows. Returns where those end. @param {Box[]} chips @param {Point} corner @param {number} width */
export function flow(chips, [left, top], width) {
  let [x, y, end] = [left, top, top];
  for (const chip of chips) {
    if (x > left && x + chip.width > left + width) [x, y] = [left, end + 2];
    Object.assign(chip, { x, y });
    [x, end] = [x + chip.width + 4, Math.max(end, y + chip.height)];
  }
  return end;
}
