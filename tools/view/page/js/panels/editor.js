// The script. A transparent text area lies over the same text in colour.

import { ask } from "../api.js";
import { byId, classes, control, html } from "../dom.js";
import { edit, history, redo, undo } from "../history.js";
import { isCurrent, on, state } from "../state.js";
import { say } from "../status.js";
import { coloured } from "./words.js";

const area = control("script");

function paint() {
  if (area.value !== state.script) area.value = state.script;
  const steps = (isCurrent() && state.step !== null && state.scene?.steps) || [];
  const [done, toCome] = [steps.slice(0, state.step ?? 0), steps.slice(state.step ?? 0)];
  const line = (/** @type {string} */ text, /** @type {number} */ index) => {
    const isHere = (/** @type {{line: number} | undefined} */ it) => it?.line === index + 1;
    const problem = state.diagnostics.find(isHere);
    const marks = classes(
      problem && (problem.is_warning ? "warning" : "error"),
      isHere(done.at(-1)) && "current",
      toCome.some(isHere) && "to-come",
    );
    return html("div", { class: marks }, ...coloured(text));
  };
  byId("lines").replaceChildren(...state.script.split("\n").map(line));
  if (document.activeElement !== area)
    byId("lines").querySelector(".current")?.scrollIntoView({ block: "nearest", inline: "start" });
  control("undo").disabled = history().past.length === 0;
  control("redo").disabled = history().future.length === 0;
}

/** @param {Diagnostic} diagnostic */
function entry({ line, is_warning, message, notes }) {
  const link = html("button", {}, `Line ${line}`);
  link.addEventListener("click", () => {
    const start = state.script.split("\n", line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    area.focus();
    area.setSelectionRange(start, start);
  });
  const details = notes.map((note) => html("div", {}, note));
  return html("li", { class: is_warning ? "warning" : "error" }, link, ` ${message}`, ...details);
}

on(["script", "diagnostics"], paint);
on(["diagnostics"], () => byId("diagnostics").replaceChildren(...state.diagnostics.map(entry)));

area.addEventListener("input", () => {
  // A change to another line than the step's own could be out of the picture.
  const line = area.value.slice(0, area.selectionStart ?? 0).split("\n").length;
  const isAtStep = state.step !== null && state.scene?.steps[state.step - 1]?.line === line;
  edit(area.value, isAtStep ? state.step : null, true);
});
byId("undo").addEventListener("click", undo);
byId("redo").addEventListener("click", redo);
addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
  if ((key !== "z" && key !== "y") || document.activeElement?.matches("[type=number]")) return;
  event.preventDefault();
  (key === "y" || event.shiftKey ? redo : undo)();
});

byId("automatic").addEventListener("click", async () => {
  const { region, script } = state;
  say("plain", "The optimizer is at work…");
  const answer = await ask("automatic", { region, script });
  if (region === state.region && script === state.script) await edit(answer.script, null);
  else say("plain", "The script or the region has changed meanwhile. Ask again.");
});
