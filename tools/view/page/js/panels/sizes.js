// The values of the parameters. A picture, a mural and a timing each have their own.

import { byId, control, html } from "../dom.js";
import { announce, on, refresh, region, sizeKey, sizesFor, state } from "../state.js";

const LARGEST = 1e9;

on(["region", "tab"], () => {
  const use = state.tab === "mural" ? "mural" : state.tab === "speed" ? "time" : "picture";
  const sizes = sizesFor(use);
  const field = (/** @type {string} */ name, /** @type {number} */ index) => {
    const input = html("input", {
      type: "number",
      class: use,
      value: sizes[index],
      min: -LARGEST,
      max: LARGEST,
    });
    input.required = true;
    input.addEventListener("change", () => {
      if (!input.reportValidity()) return;
      state.sizes.set(sizeKey(use, name), input.valueAsNumber);
      announce("sizes");
      // The shares of the work are those at the sizes of a timing.
      if (use !== "mural") refresh();
    });
    return html("label", {}, html("code", {}, name), input);
  };
  byId("sizes").replaceChildren(...region().parameters.map(field));
});

const span = control("span");
on(["scene", "tab"], () => {
  const shown = state.span ?? state.scene?.span;
  byId("window").hidden = state.tab !== "picture" || !shown;
  span.value = String(shown ?? 1);
});
span.addEventListener("change", () => {
  if (!span.reportValidity()) return;
  state.span = span.valueAsNumber;
  refresh();
});
