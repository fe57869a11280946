// Follows the files. The server answers `changes` once one of them has changed.

import { ask, inTurn } from "./api.js";
import { draft, keep } from "./draft.js";
import { edit } from "./history.js";
import { announce, refresh, region, state, subject } from "./state.js";

const RETRY_MS = 1000;

/** Takes the file's text. What the editor held can be had back by undoing. */
export function loadScript() {
  keep({ saved: subject.script, base: subject.base });
  announce("files");
  return subject.script === state.script ? refresh() : edit(subject.script, null, { aim: "running" });
}

/** A new nest shifts the numbers of those below it, and an edit changes a digest. @param {Region} old */
function successor(old) {
  const owner = (/** @type {Region} */ it) => it.title.replace(/ \d+$/, "");
  const likeness = (/** @type {Region} */ it) =>
    4 * Number(owner(it) === owner(old)) +
    2 * Number(it.digest === old.digest) +
    Number(it.title === old.title);
  const scores = subject.regions.map(likeness);
  return scores.indexOf(Math.max(...scores));
}

async function reopen() {
  const fresh = await ask("open", {});
  const [old, shown] = [{ ...subject }, region()];
  // A file that is gone, or cannot be read, takes no text with it.
  const isGone = fresh.base === null && old.base !== null;
  Object.assign(subject, fresh, isGone && { script: old.script, base: old.base });
  state.region = successor(shown);
  if (isGone && fresh.file_errors.length === 0) keep({ saved: "" });
  announce("files");
  if (subject.revision !== old.revision) announce("region");
  const isNew =
    subject.script !== old.script || subject.base !== old.base || (fresh.base !== null && draft.saved === "");
  if (isNew && [draft.saved, subject.script].includes(state.script)) await loadScript();
  else if (subject.revision !== old.revision || `${region().sizes.time}` !== `${shown.sizes.time}`)
    await refresh();
}

/** @param {boolean} hasEnded */
function report(hasEnded) {
  if (state.hasEnded === hasEnded) return;
  state.hasEnded = hasEnded;
  announce("files");
}

/** A browser has few connections for one server, so a hidden tab gives its own up. */
export async function follow() {
  /** @type {number | null} */
  let seen = null;
  let waiting = new AbortController();
  document.addEventListener("visibilitychange", () => waiting.abort());
  for (;;) {
    const { signal } = (waiting = new AbortController());
    try {
      if (document.hidden) await new Promise((wake) => signal.addEventListener("abort", wake));
      else seen = /** @type {{count: number}} */ (await ask("changes", { seen }, signal)).count;
      report(false);
      reopenInTurn();
    } catch {
      if (signal.aborted) continue;
      // A browser also drops its requests when the page is about to be left.
      await new Promise((wake) => setTimeout(wake, RETRY_MS));
      seen = null;
      await ask("changes", { seen }).catch(() => report(true));
    }
  }
}

const reopenInTurn = inTurn(reopen);
