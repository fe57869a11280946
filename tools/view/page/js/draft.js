// What this tab has not saved. It outlives a reload, and no other tab sees it.

import { subject } from "./state.js";

const KEY = JSON.stringify([subject.name, subject.file]);

/**
 * @typedef {object} Draft
 * @property {number} region
 * @property {Record<number, string>} scripts by the key of their history
 * @property {string} saved the text that needs no saving
 * @property {string | null} base what the file held when that text came from it or went to it
 */

/** @returns {Draft} */
function restore() {
  const fresh = { region: 0, scripts: {}, saved: subject.script, base: subject.base };
  try {
    /** @type {Draft} */
    const old = { ...fresh, ...JSON.parse(sessionStorage.getItem(KEY) ?? "{}") };
    const region = old.region < subject.regions.length ? old.region : 0;
    const hasWork = Object.values(old.scripts).some((script) => script !== old.saved);
    return { ...(hasWork ? old : fresh), region };
  } catch {
    // The browser allows no storage.
    return fresh;
  }
}

export const draft = restore();

/** @param {Partial<Draft>} changes */
export function keep(changes) {
  Object.assign(draft, changes);
  try {
    sessionStorage.setItem(KEY, JSON.stringify(draft));
  } catch {
    // Without storage, or room in it, the question before the page is left has to do.
  }
}
