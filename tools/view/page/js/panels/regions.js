// The list of regions, and of the loops that are in none.

import { byId, control, counted, html, percent } from "../dom.js";
import { openRegion } from "../history.js";
import { byShare, on, state, subject } from "../state.js";
import { lessonsDone } from "./lesson.js";

const list = control("region");

/** @param {number} number */
function words(number) {
  const { title, lesson, share, line } = subject.regions[number];
  if (lesson) return `${number + 1}. ${lesson.title}${lessonsDone().has(number) ? " ✓" : ""}`;
  const hasError = state.reading.diagnostics.some((it) => it.region === number && !it.is_warning);
  const facts = [
    line && `line ${line}`,
    share !== null && `${percent(share)} of the run`,
    hasError && "✕ error",
  ];
  return [`@${title}`, ...facts].filter(Boolean).join(" · ");
}

on(["files", "region", "diagnostics", "progress"], () => {
  const options = byShare().map((value) => html("option", { value }, words(value)));
  // New options would close the list while it is open.
  if (list.innerHTML !== options.map((it) => it.outerHTML).join("")) list.replaceChildren(...options);
  list.value = String(state.region);
});
list.addEventListener("change", () => openRegion(Number(list.value)));

on(["files"], () => {
  const { omissions } = subject;
  const summary = html("summary", {}, `${counted(omissions.length, "loop")} of this file cannot be shown`);
  byId("omissions").hidden = omissions.length === 0;
  byId("omissions").replaceChildren(summary, ...omissions.map((line) => html("p", {}, line)));
});
