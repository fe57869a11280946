// Goes through the script, one directive at a time.

import { byId, control, counted, html } from "../dom.js";
import { on, show, state } from "../state.js";
import { coloured } from "./words.js";

const STEP_MS = 1600;
const slider = control("step");
let replay = 0;

const count = () => state.scene?.steps.length ?? 0;
const now = () => Math.min(state.step ?? Infinity, count());

/** @param {number} step */
function go(step) {
  show(state.script, step >= count() ? null : Math.max(step, 0));
}

function stop() {
  clearInterval(replay);
  replay = 0;
  byId("replay").ariaPressed = "false";
}

on(["scene"], () => {
  byId("steps").hidden = count() === 0;
  Object.assign(slider, { max: count(), value: now() });
  const step = state.scene?.steps[now() - 1];
  const versions = state.scene?.versions ?? [];
  const option = (/** @type {Version} */ { condition, last_step, applies }, /** @type {number} */ index) =>
    html(
      "option",
      { value: last_step },
      `Version ${index + 1}${applies ? ", for the sizes of Speed" : ""}: ${condition}`,
    );
  byId("version").hidden = versions.length < 2;
  byId("version").replaceChildren(...versions.map(option));
  control("version").value = String(versions.find((it) => now() <= it.last_step)?.last_step);
  byId("reason").replaceChildren(
    html("small", {}, step ? `Step ${now()} of ${count()}` : `Before ${counted(count(), "step")}`),
    html("code", {}, ...coloured(step?.text ?? "")),
    step ? (step.reason ?? "") : "The order of the source.",
  );
});
on(["region"], stop);

slider.addEventListener("input", () => (stop(), go(slider.valueAsNumber)));
byId("version").addEventListener("change", () => (stop(), go(Number(control("version").value))));
byId("back").addEventListener("click", () => (stop(), go(now() - 1)));
byId("forward").addEventListener("click", () => (stop(), go(now() + 1)));
byId("replay").addEventListener("click", () => {
  if (replay) return stop();
  go(0);
  byId("replay").ariaPressed = "true";
  replay = setInterval(() => (now() < count() ? go(now() + 1) : stop()), STEP_MS);
});
