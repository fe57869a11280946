// What this tab has not saved. It outlives a reload, and no other tab sees it.

import { subject } from "./state.js";
import { recall, store } from "./storage.js";

const KEY = JSON.stringify([subject.name, subject.file]);

/**
 * @typedef {object} Draft
 * @property {string | null} region its title
 * @property {Record<number, string>} scripts by the key of their history
 * @property {string} saved the text that needs no saving
 * @property {string | null} base what the file held when that text came from it or went to it
 * @property {Measurement[]} timings the latest first
 */

/** @returns {Draft} */
function restore() {
  const clean = { scripts: {}, saved: subject.script, base: subject.base };
  /** @type {Draft} */
  const old = { ...clean, region: null, timings: [], ...recall("sessionStorage", KEY, {}) };
  const hasWork = Object.values(old.scripts).some((script) => script !== old.saved);
  return hasWork ? old : { ...old, ...clean };
}

export const draft = restore();

/** @param {Partial<Draft>} changes */
export function keep(changes) {
  store("sessionStorage", KEY, Object.assign(draft, changes));
}
