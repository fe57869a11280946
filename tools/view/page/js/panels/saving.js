// Saves to the file that `--script` names, or else offers a download.

import { ask } from "../api.js";
import { byId, html } from "../dom.js";
import { draft, keep } from "../draft.js";
import { on, region, state, subject } from "../state.js";
import { say } from "../status.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("changed"));

async function save(replace_changes = false) {
  const { script } = state;
  if (subject.file === null) {
    const href = URL.createObjectURL(new Blob([script]));
    const stem = byId("name").textContent?.replace(/\.[^.]*$/, "");
    html("a", { href, download: `${stem}.clay` }).click();
    URL.revokeObjectURL(href);
  } else {
    const { changed_on_disk, error } = await ask("save", { script, base: draft.base, replace_changes });
    dialog.returnValue = "";
    if (changed_on_disk) return dialog.showModal();
    if (error) say("bad", `Saved ${subject.file}, but a build will refuse it: ${error}.`);
    else say("good", `Saved ${subject.file}.`);
  }
  keep({ saved: script, base: script });
  label();
}

const isUnsaved = () => state.script !== draft.saved && !region().lesson;

function label() {
  byId("save").textContent =
    `${subject.file === null ? "Download" : "Save"} script${isUnsaved() ? " •" : ""}`;
}

on(["script"], label);
byId("save").addEventListener("click", () => save());
dialog.addEventListener("close", () => dialog.returnValue === "replace" && save(true));
addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.key !== "s") return;
  event.preventDefault();
  save();
});
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
