// The mural's time axis, which counts accesses.

import { html } from "../dom.js";

const PIXELS_A_TICK = 70;

/** @param {Point} window From 0 to 1. @param {number} total @param {number} width */
export function ruler(window, total, width) {
  const [from, to] = window.map((it) => it * total);
  const least = Math.max(((to - from) * PIXELS_A_TICK) / width, 1);
  const unit = 10 ** Math.floor(Math.log10(least));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= least) ?? 10);
  // Deep in a long trace, only the last digits differ.
  const format = new Intl.NumberFormat(
    "en",
    to / step < 1000 ? { notation: "compact", maximumSignificantDigits: 4 } : {},
  );
  const first = Math.ceil(from / step);
  return Array.from({ length: total ? Math.floor(to / step) - first + 1 : 0 }, (_, index) => {
    const value = (first + index) * step;
    const tick = html("span", {}, format.format(value));
    tick.style.left = `${(100 * (value - from)) / (to - from)}%`;
    return tick;
  });
}
