// The task of a lesson, and whether it is done.

import { byId } from "../dom.js";
import { edit, openRegion } from "../history.js";
import { isCurrent, on, region, state, subject } from "../state.js";

on(["region"], () => {
  const { lesson } = region();
  byId("lesson").hidden = !lesson;
  byId("lesson-hint").hidden = true;
  byId("lesson-title").textContent = `${lesson?.title}.`;
  byId("lesson-task").textContent = lesson?.task ?? "";
  byId("lesson-hint").textContent = lesson?.hint ?? "";
});

on(["diagnostics"], () => {
  const remaining = isCurrent() ? state.scene?.remaining : "The script has an error.";
  byId("lesson-state").textContent = remaining ?? "✓ Done.";
  byId("lesson-state").className = remaining ? "" : "good";
  byId("next-lesson").hidden = Boolean(remaining) || state.region + 1 === subject.regions.length;
});

byId("hint").addEventListener("click", () => byId("lesson-hint").toggleAttribute("hidden"));
byId("solution").addEventListener("click", () => edit(`${region().lesson?.solution}\n`, null));
byId("next-lesson").addEventListener("click", () => openRegion(state.region + 1));
