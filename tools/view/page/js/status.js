// The line under the stage. A hint passes, but what has come of an action stays until the next.

import { Outdated } from "./api.js";
import { byId, html } from "./dom.js";
import { on, state } from "./state.js";

const HINTS = {
  picture: "Drag a dot, a handle or a label. Draw a box to split or tile. Click an axis for threads.",
  accesses: "Each line leads from an instance to its cell. Lines that cross or fan out mean jumps in memory.",
  mural:
    "Time runs to the right and addresses downwards. Point at an access, scroll to zoom, and drag to pan.",
  speed: "Compiles the loops with and without the step that is shown, and runs both on random inputs.",
};

/** @typedef {["plain" | "good" | "bad", ...(Node | string)[]]} Message */

/** @type {Message | null} */
let outcome = null;

/** @param {Message} message */
export function say(...[kind, ...words]) {
  byId("status").className = kind;
  byId("status").replaceChildren(...words);
}

/** @param {Message} message */
export function conclude(...message) {
  say(...(outcome = message));
}

/** @param {Proposal} proposal @returns {Message} */
export function inWords({ directives, removed, refusal, preview }) {
  if (refusal) {
    const isLate = state.scene?.steps.length && /lanes|unrolled|mark loops|pack/.test(refusal);
    return ["plain", `Not possible: ${refusal}.${isLate ? " It may be possible at an earlier step." : ""}`];
  }
  const words = html("code", {}, directives.map((directive) => `${directive};`).join(" "));
  if (removed)
    return ["plain", "Without ", html("code", {}, removed), directives.length ? ", but with " : "", words];
  if (!preview || directives.length === 0) return ["plain", "No change: that is too short a way."];
  if (preview.violation) return ["bad", words, ` ✕ ${preview.violation}`];
  const locality =
    Math.abs(preview.locality) < 0.01 ? "" : `, ${preview.locality > 0 ? "better" : "worse"} locality`;
  return ["good", words, ` ✓ legal${locality}`];
}

/** What there is to say while nothing is going on. */
export function rest() {
  say(
    ...(outcome ?? ["plain", (state.tab === "picture" && state.scene?.notes.join(" ")) || HINTS[state.tab]]),
  );
}

on(["script", "region", "sizes", "tab"], () => (outcome = null));
on(["diagnostics", "tab"], rest);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  // The page is about to hear of the new loops.
  if (!(event.reason instanceof Outdated)) conclude("bad", `✕ ${event.reason?.message ?? event.reason}`);
});
