// Saves to the file that `--script` names and has a build try it, or else offers a download.

import { ask } from "../api.js";
import { button, byId, html } from "../dom.js";
import { draft, keep } from "../draft.js";
import { announce, on, region, state, subject } from "../state.js";
import { enclose } from "./editor.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("changed"));
const notice = byId("saved");
let building = new AbortController();

/** @param {"plain" | "success" | "warning" | "error"} kind @param {(Node | string)[]} words */
function tell(kind, ...words) {
  const close = button("×", () => (notice.hidden = true));
  close.ariaLabel = "Dismiss";
  Object.assign(notice, { className: `notice ${kind}`, hidden: false });
  notice.replaceChildren(close, ...words);
}

/** @param {string} script @param {string} name @param {boolean} replace_changes */
async function write(script, name, replace_changes) {
  const { changed_on_disk, error, warning } = await ask("save", {
    script,
    base: draft.base,
    replace_changes,
  });
  dialog.returnValue = "";
  if (changed_on_disk) return dialog.showModal();
  Object.assign(subject, { script, base: script });
  keep({ saved: script, base: script });
  announce("files");
  if (error) tell("error", `Saved ${name}, but a build will refuse it: ${error}.`);
  else tell("plain", `Saved ${name}. A build is trying it…`);
  const { signal } = building;
  const built = subject.can_time
    ? await ask("build", {}, signal).catch((why) => ({ error: String(why.message) }))
    : { error };
  if (signal.aborted || (error && built.error)) return;
  if (built.error) tell("error", `Saved ${name}, but the build fails:`, html("pre", {}, built.error));
  else if (error ?? warning) tell("warning", `Saved ${name}, with a warning at ${error ?? warning}.`);
  else tell("success", `✓ Saved ${name}${subject.can_time ? ", and it builds" : ""}.`);
}

async function save(replace_changes = false) {
  building.abort();
  building = new AbortController();
  // The text is worth saving even if the server cannot read it.
  await enclose().catch(() => {});
  const { script } = state;
  if (subject.file !== null) {
    const name = subject.file.split("/").at(-1) ?? "";
    return write(script, name, replace_changes).catch((why) => tell("error", `✕ Not saved: ${why.message}`));
  }
  const href = URL.createObjectURL(new Blob([script]));
  const stem = byId("name").textContent?.replace(/\.[^.]*$/, "");
  html("a", { href, download: `${stem}.clay` }).click();
  URL.revokeObjectURL(href);
  keep({ saved: script });
  announce("files");
}

const isUnsaved = () => state.script !== draft.saved && !region().lesson;

on(["script", "files"], () => {
  byId("save").textContent =
    `${subject.file === null ? "Download" : "Save"} script${isUnsaved() ? " •" : ""}`;
});

// Bad news stays until the next save. Good news is not about other text, or other loops.
let approved = "";
on(["script", "files"], () => {
  const now = `${subject.revision} ${subject.source_error} ${state.script}`;
  if (now !== approved && notice.classList.contains("success")) notice.hidden = true;
  approved = now;
});

byId("save").addEventListener("click", () => save());
dialog.addEventListener("close", () => dialog.returnValue === "replace" && save(true));
addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.key !== "s") return;
  event.preventDefault();
  save();
});
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
