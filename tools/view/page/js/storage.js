// What outlives a reload. A browser may allow no storage, or have no room in it; the page then works without.

/** @typedef {"sessionStorage" | "localStorage"} Area */

/**
 * @template T
 * @param {Area} area @param {string} key @param {T} fresh
 * @returns {T}
 */
export function recall(area, key, fresh) {
  try {
    return JSON.parse(window[area].getItem(key) ?? "null") ?? fresh;
  } catch {
    return fresh;
  }
}

/** @param {Area} area @param {string} key @param {unknown} value */
export function store(area, key, value) {
  try {
    window[area].setItem(key, JSON.stringify(value));
  } catch {
    // The question before the page is left has to do.
  }
}
