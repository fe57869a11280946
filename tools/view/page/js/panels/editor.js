// The script. A transparent text area lies over the same text in colour.

import { ask } from "../api.js";
import { button, byId, classes, control, html } from "../dom.js";
import { edit, history, redo, undo } from "../history.js";
import { focus, isCurrent, on, state, subject } from "../state.js";
import { conclude, say } from "../status.js";
import { withReason } from "./reading.js";

const area = control("script");

/** Whether a line is in the block of the region that is shown. @param {number} line */
function isOwn(line) {
  const { block, diagnostics } = state.reading;
  // While the text cannot be read, it is not known whose a line is.
  if (!block)
    return subject.regions.length === 1 || diagnostics.some((it) => !it.is_warning && it.region === null);
  return subject.regions.length === 1 || (block[0] <= line && line <= block[1]);
}

function paint() {
  if (area.value !== state.script) area.value = state.script;
  const steps = (isCurrent() && state.step !== null && state.scene?.steps) || [];
  const [done, toCome] = [steps.slice(0, state.step ?? 0), steps.slice(state.step ?? 0)];
  const line = (/** @type {string} */ text, /** @type {number} */ index) => {
    const isHere = (/** @type {{line: number} | undefined} */ it) => it?.line === index + 1;
    const problems = state.reading.diagnostics.filter(isHere);
    const marks = classes(
      problems.length > 0 && (problems.every((it) => it.is_warning) ? "warning" : "error"),
      isHere(done.at(-1)) && "current",
      toCome.some(isHere) && "to-come",
      !isOwn(index + 1) && text !== "" && "foreign",
    );
    return html("div", { class: marks }, ...withReason(text));
  };
  byId("lines").replaceChildren(...state.script.split("\n").map(line));
  control("undo").disabled = history().past.length === 0;
  control("redo").disabled = history().future.length === 0;
}

/** @param {number} line @param {ScrollLogicalPosition} block */
function scrollTo(line, block) {
  const lines = byId("lines").children;
  lines[Math.min(line, lines.length) - 1]?.scrollIntoView({ block });
}

/** Puts the caret at the end of a line. @param {number} line */
function goTo(line) {
  const end = state.script.split("\n", line).join("\n").length;
  area.focus({ preventScroll: true });
  area.setSelectionRange(end, end);
  scrollTo(line, "nearest");
}

/** @param {Diagnostic} diagnostic */
function entry({ line, is_warning, message, notes, region }) {
  const { renewed } = state.reading;
  const isForeign = region !== null && region !== state.region;
  const owner = isForeign ? `In @${subject.regions[region].title}: ` : "";
  const details = notes.map((note) => html("div", {}, note));
  if (renewed && is_warning && !isForeign && notes.some((it) => it.includes("set its fingerprint"))) {
    details.push(
      html(
        "div",
        {},
        button("Keep the script for the new loops", () => edit(renewed, state.step)),
      ),
    );
  }
  const link = button(`Line ${line}`, () => goTo(line));
  return html("li", { class: is_warning ? "warning" : "error" }, link, ` ${owner}${message}`, ...details);
}

let [scrolledFor, lastStep] = ["", ""];
on(["script", "diagnostics"], paint);
on(["diagnostics"], () => {
  const { diagnostics, block } = state.reading;
  byId("diagnostics").replaceChildren(...diagnostics.map(entry));
  // A region without a block will get one at the end.
  if (scrolledFor !== `${state.region}`) scrollTo(block?.[0] ?? Infinity, "start");
  const steps = (isCurrent() && state.scene?.steps) || [];
  const step = steps[(state.step ?? steps.length) - 1];
  const [now, isNews] = [`${step?.line} ${step?.text}`, scrolledFor === `${state.region}`];
  if (step && isNews && now !== lastStep && document.activeElement !== area) scrollTo(step.line, "nearest");
  [scrolledFor, lastStep] = [`${state.region}`, now];
});

/** Moves directives that stand outside every block into that of the region. */
export async function enclose() {
  const request = focus();
  if (!request.script.includes(";")) return;
  const moved = await ask("enclose", request);
  if (!moved || request.script !== state.script || request.region !== state.region) return;
  const [isTyping, done] = [
    document.activeElement === area,
    edit(moved.script, null, { isTyped: true, aim: moved.line }),
  ];
  if (isTyping) goTo(moved.line);
  await done;
}

area.addEventListener("input", () => {
  // A change to another line than the step's own could be out of the picture.
  const line = area.value.slice(0, area.selectionStart ?? 0).split("\n").length;
  const isAtStep = state.step !== null && state.scene?.steps[state.step - 1]?.line === line;
  const isAtEnd = state.scene?.versions.some((it) => it.last_step === state.step);
  const step = isAtStep && !isAtEnd ? state.step : null;
  edit(area.value, step, { isTyped: true, aim: step === null ? line : null });
  enclose();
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
  const request = focus();
  say("plain", "The optimizer is at work…");
  control("automatic").disabled = true;
  const answer = await ask("automatic", request).finally(() => (control("automatic").disabled = false));
  if (JSON.stringify(request) === JSON.stringify(focus()))
    await edit(answer.script, null, { aim: "running" });
  else conclude("plain", "The script or the region has changed meanwhile. Ask again.");
});
