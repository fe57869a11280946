// While nobody types, a reason that does not fit beside its directive stands below it. Typing needs the plain text,
// which the text area has too, so a click is carried over from the one form to the other.

import { byId, control, html } from "../dom.js";
import { coloured } from "./words.js";

const [editor, area] = [byId("editor"), control("script")];

/** @param {string} line @returns {(Node | string)[]} */
export function withReason(line) {
  const [, code, gap, reason] = /^((?:[^#"]|"(?:[^"\\]|\\.)*")*?\S)(\s+)(#.*)$/.exec(line) ?? [];
  if (!reason || code.includes("#")) return [html("span", { class: "words" }, ...coloured(line))];
  const parts = { words: coloured(code), gap: [gap], "comment reason": [reason] };
  return Object.entries(parts).map(([kind, own]) => html("span", { class: kind }, ...own));
}

/** The line under the pointer, and the offset in the script. @param {MouseEvent} event */
function place({ clientX, clientY }) {
  area.style.pointerEvents = "none";
  const caret = document.caretPositionFromPoint?.(clientX, clientY);
  area.style.pointerEvents = "";
  const lines = [...byId("lines").children];
  const line = lines.find((it) => it.contains(caret?.offsetNode ?? null));
  if (!caret || !line) return { line: lines[lines.length - 1], offset: area.value.length };
  const before = new Range();
  before.setStart(byId("lines"), 0);
  before.setEnd(caret.offsetNode, caret.offset);
  return { line, offset: before.toString().length + lines.indexOf(line) };
}

area.addEventListener("mousedown", (event) => {
  if (document.activeElement === area || event.button !== 0) return;
  event.preventDefault();
  const { line, offset } = place(event);
  const { top } = line.getBoundingClientRect();
  area.setSelectionRange(offset, offset);
  area.focus({ preventScroll: true });
  editor.scrollTop += line.getBoundingClientRect().top - top;
});
area.addEventListener("focus", () => editor.classList.add("typing"));
// Going to another window changes nothing.
area.addEventListener("blur", () => editor.classList.toggle("typing", document.activeElement === area));
