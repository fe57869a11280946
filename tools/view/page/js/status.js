// The line under the stage.

import { byId, html } from "./dom.js";
import { on, state } from "./state.js";

const HINTS = {
  picture: "Drag the dots, a handle or a label. Click an axis for threads.",
  accesses: "Each line leads from an instance to its cell. Lines that cross or fan out mean jumps in memory.",
  mural: "Time runs to the right and addresses downwards. Scroll to zoom, and drag to pan.",
  speed: "Compiles the function with and without the script, and runs both on random inputs.",
};

/** @param {"plain" | "good" | "bad"} kind @param {(Node | string)[]} words */
export function say(kind, ...words) {
  byId("status").className = kind;
  byId("status").replaceChildren(...words);
}

/** @param {Proposal} proposal */
export function sayProposal({ directives, refusal, preview }) {
  const advice = state.scene?.steps.length ? " It may be possible at an earlier step." : "";
  if (refusal) return say("plain", `Not possible: ${refusal}.${advice}`);
  if (!preview || directives.length === 0) return say("plain", "No change.");
  const words = html("code", {}, directives.map((directive) => `${directive};`).join(" "));
  if (preview.violation) return say("bad", words, ` ✕ ${preview.violation}`);
  const locality =
    Math.abs(preview.locality) < 0.01 ? "" : `, ${preview.locality > 0 ? "better" : "worse"} locality`;
  say("good", words, ` ✓ legal${locality}`);
}

/** What there is to say while nothing is going on. */
export function rest() {
  if (state.diagnostics.some((it) => !it.is_warning) && state.shown?.script !== state.script) {
    say("bad", "✕ The script has an error. This is its last good picture.");
  } else if (state.scene?.violation) {
    say("bad", `✕ This order ${state.scene.violation}.`);
  } else {
    say("plain", (state.tab === "picture" && state.scene?.notes.join(" ")) || HINTS[state.tab]);
  }
}

on(["diagnostics", "tab"], rest);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  say("bad", `✕ ${event.reason?.message ?? event.reason}`);
});
