// The task of a lesson, and whether it is done.

import { byId } from "../dom.js";
import { edit, openRegion } from "../history.js";
import { announce, isCurrent, on, region, state, subject } from "../state.js";

const YEAR_SECONDS = 365 * 24 * 3600;

/** They are in a cookie, since other storage belongs to one port, and each run has another. */
export function lessonsDone() {
  const numbers = /(?:^|; )kiln-lessons=([\d-]+)/.exec(document.cookie)?.[1].split("-") ?? [];
  return new Set(numbers.map(Number));
}

function markDone() {
  const numbers = [...lessonsDone().add(state.region)].join("-");
  document.cookie = `kiln-lessons=${numbers}; max-age=${YEAR_SECONDS}; path=/; samesite=strict`;
  announce("progress");
}

on(["region"], () => {
  const { lesson } = region();
  byId("lesson").hidden = !lesson;
  byId("lesson-hint").hidden = true;
  byId("lesson-title").textContent = `${lesson?.title}.`;
  byId("lesson-task").textContent = lesson?.task ?? "";
  byId("lesson-hint").textContent = lesson?.hint ?? "";
});

on(["diagnostics"], () => {
  if (!region().lesson) return;
  const remaining = isCurrent() ? state.scene?.remaining : "The script has an error.";
  byId("lesson-state").textContent = remaining ?? "✓ Done.";
  byId("lesson-state").className = remaining ? "" : "good";
  byId("next-lesson").hidden = Boolean(remaining) || state.region + 1 === subject.regions.length;
  if (!remaining) markDone();
});

byId("hint").addEventListener("click", () => byId("lesson-hint").toggleAttribute("hidden"));
byId("solution").addEventListener("click", () => edit(`${region().lesson?.solution}\n`, null));
byId("next-lesson").addEventListener("click", () => openRegion(state.region + 1));
