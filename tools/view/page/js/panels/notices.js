// What is wrong with the files, for as long as it is.

import { button, byId, html } from "../dom.js";
import { draft, keep } from "../draft.js";
import { loadScript } from "../follow.js";
import { announce, on, state, subject } from "../state.js";

function sourceTrouble() {
  if (state.hasEnded)
    return [html("b", {}, "kiln view has ended."), " The script is still here, and can be copied."];
  if (subject.source_error === null) return [];
  const words = `✕ ${byId("name").textContent} has an error. The picture is of its last good version.`;
  return [html("b", {}, words), html("pre", {}, subject.source_error)];
}

function conflict() {
  const keepMine = () => (keep({ base: subject.base, saved: subject.script }), announce("files"));
  return html(
    "div",
    { class: "notice warning" },
    `${subject.file} has changed on disk, and this tab has other text that is not saved. `,
    html("div", { class: "row" }, button("Load the file", loadScript), button("Keep this text", keepMine)),
  );
}

on(["files"], () => {
  const trouble = sourceTrouble();
  byId("trouble").hidden = trouble.length === 0;
  byId("trouble").replaceChildren(...trouble);
  byId("reading").hidden = !subject.is_reading;
  document.body.classList.toggle("outdated", subject.source_error !== null);
});

on(["files", "script"], () => {
  const hasChanged = subject.base !== null && ![draft.base, state.script].includes(subject.base);
  byId("file-notices").replaceChildren(
    ...subject.file_errors.map((why) => html("div", { class: "notice error" }, why)),
    ...(hasChanged ? [conflict()] : []),
  );
});
