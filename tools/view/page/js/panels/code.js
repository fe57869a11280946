// The source beside the resulting loops. A statement's line has its colour in both, with its name and its share.

import { byId, classes, html, percent, tone } from "../dom.js";
import { folded, heaviest, minor, toggleFold } from "../folds.js";
import { on, region, sizesInWords, sourceLines, state, subject } from "../state.js";

/** So many lines of a long file are shown on each side of the region. */
const CONTEXT = 200;

/** A line, and the statements in it. @typedef {{text: string, statements: number[], number?: number}} Line */

/** @param {Scene} scene @param {number} statement @param {Set<number>} hidden */
function tag(scene, statement, hidden) {
  const { name, share, text } = scene.statements[statement];
  const sizes = region().parameters.length ? ` at ${sizesInWords("time")}` : "";
  const title = `${name}: ${text}\n${percent(share)} of the work${sizes}\nClick to fold or unfold it.`;
  const isMinor = minor(scene).includes(statement);
  const element = html(
    "button",
    {
      class: classes("tag", tone(statement), isMinor && "minor"),
      title,
      "aria-expanded": !hidden.has(statement),
    },
    region().lesson ? name : `${name} ${percent(share)}`,
  );
  element.dataset.tag = name;
  element.addEventListener("click", () => {
    toggleFold(scene, statement);
    /** @type {HTMLElement | null} */ (
      byId("source").querySelector(`[data-tag="${CSS.escape(name)}"]`)
    )?.focus();
  });
  return element;
}

/** @param {Scene} scene @param {Line} line @param {Node[]} margin */
function draw(scene, { text, statements, number }, margin = []) {
  const isMinor = statements.every((it) => minor(scene).includes(it));
  const marks = {
    class: classes(tone(statements[0]), isMinor && "minor"),
    "data-statements": statements.join(" "),
  };
  const [, indent, mark, rest] = /^(\s*)((?:parallel|vector|unrolled) (?=for)|)(.*)$/s.exec(text) ?? [];
  const code = html("span", {}, indent, mark && html("b", { class: mark.trim() }, mark), rest);
  return html("div", { ...(statements.length ? marks : {}), "data-line": number }, ...margin, code);
}

/** @param {Scene} scene @param {string} loops @returns {Line[]} */
function loopLines(scene, loops) {
  const names = scene.statements.map((statement) => statement.name);
  const line = (/** @type {string} */ text) => {
    const statement = names.indexOf(text.trim().split(":")[0]);
    return { text, statements: statement < 0 ? [] : [statement] };
  };
  return loops.trimEnd().split("\n").map(line);
}

/** Its tag has that. @param {Line} line */
const withoutName = (line) => ({ ...line, text: line.text.replace(/^(\s*)\w+: /, "$1") });

/** @param {Scene} scene @returns {Line[]} */
function fileLines({ statements }) {
  const known = statements.flatMap((it) => it.line ?? []);
  const first = Math.max(Math.min(...known) - 1 - CONTEXT, 0);
  const heaviestFirst = [...statements.keys()].sort((a, b) => statements[b].share - statements[a].share);
  return (known.length ? sourceLines().slice(first, Math.max(...known) + CONTEXT) : []).map((text, index) => {
    const number = first + index + 1;
    return { text, number, statements: heaviestFirst.filter((it) => statements[it].line === number) };
  });
}

/** @param {Scene} scene */
function showSource(scene) {
  const [own, hidden] = [fileLines(scene), folded(scene)];
  const lines = own.length ? own : loopLines(scene, region().loops).map(withoutName);
  const tags = (/** @type {Line} */ it) =>
    html("span", { class: "tags" }, ...it.statements.map((it) => tag(scene, it, hidden)));
  byId("source").replaceChildren(...lines.map((line) => draw(scene, line, [tags(line)])));
  byId("source-name").textContent = region().included?.name ?? "";
}

/** @param {string} id @param {number} statement */
function reveal(id, statement) {
  const line = /** @type {HTMLElement | null} */ (
    byId(id).querySelector(`[data-statements~="${statement}"]`)
  );
  const height = line?.offsetHeight ?? 1;
  // The loops around it come before it.
  byId(id).scrollTop =
    (line?.offsetTop ?? 0) - height * Math.max(Math.floor(byId(id).clientHeight / height) - 2, 0);
}

let [sourceOf, loopsOf] = ["", ""];
on(["scene", "folds"], () => {
  const { scene } = state;
  if (!scene) return;
  showSource(scene);
  byId("loops").replaceChildren(...loopLines(scene, scene.loops).map((line) => draw(scene, line)));
  const own = `${state.region} ${subject.revision}`;
  if (sourceOf !== own) reveal("source", heaviest(scene));
  if (loopsOf !== scene.loops) reveal("loops", heaviest(scene));
  [sourceOf, loopsOf] = [own, scene.loops];
});

on(["scene", "folds", "lit"], () => {
  for (const element of document.querySelectorAll(".code [data-statements]")) {
    const own = element.getAttribute("data-statements")?.split(" ") ?? [];
    element.classList.toggle(
      "lit",
      own.some((it) => state.lit.includes(Number(it))),
    );
  }
  for (const id of ["source", "loops"])
    byId(id).querySelector(".lit")?.scrollIntoView({ block: "nearest", inline: "start" });
});
