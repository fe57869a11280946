// The source beside the resulting loops. A statement's line has its colour in both.

import { byId, html, tone } from "../dom.js";
import { on, region, state, subject } from "../state.js";

/** So many lines of a long file are shown on each side of the region. */
const CONTEXT = 200;

/** @param {string} text @param {number} statement -1 if it holds none. */
function line(text, statement) {
  const marks = statement < 0 ? {} : { class: tone(statement), "data-statement": statement };
  const [, indent, mark, rest] = /^(\s*)((?:parallel|vector|unrolled) (?=for)|)(.*)$/s.exec(text) ?? [];
  return html("div", marks, indent, mark && html("b", { class: mark.trim() }, mark), rest);
}

/** @param {string} loops */
function loopLines(loops) {
  const names = state.scene?.statements.map((statement) => statement.name) ?? [];
  const lines = loops.trimEnd().split("\n");
  return lines.map((text) => line(text, names.indexOf(text.trim().split(":")[0])));
}

function showSource() {
  const { lines, loops } = region();
  const known = lines.filter((number) => number !== null);
  if (known.length === 0) return byId("source").replaceChildren(...loopLines(loops));
  const first = Math.max(Math.min(...known) - 1 - CONTEXT, 0);
  const texts = subject.source.split(/\r\n|\r|\n/).slice(first, Math.max(...known) + CONTEXT);
  const numbered = texts.map((text, index) => {
    const element = line(text, lines.indexOf(first + index + 1));
    element.dataset.line = String(first + index + 1);
    return element;
  });
  byId("source").replaceChildren(...numbered);
  byId("source").scrollTop = numbered[Math.max(Math.min(...known) - first - 4, 0)]?.offsetTop ?? 0;
}

let sourceOf = -1;
on(["scene"], () => {
  if (sourceOf !== state.region) showSource();
  sourceOf = state.region;
  byId("loops").replaceChildren(...loopLines(state.scene?.loops ?? ""));
});

on(["scene", "lit"], () => {
  for (const element of document.querySelectorAll(".code [data-statement]")) {
    element.classList.toggle("lit", state.lit.includes(Number(element.getAttribute("data-statement"))));
  }
  for (const id of ["source", "loops"]) byId(id).querySelector(".lit")?.scrollIntoView({ block: "nearest" });
});
