// The values of the parameters. A picture, a mural and a timing each have their own.

import { byId, html } from "../dom.js";
import { announce, on, refresh, region, state } from "../state.js";

const LARGEST = 1e9;

on(["region", "tab"], () => {
  const use = state.tab === "mural" ? "mural" : state.tab === "speed" ? "time" : "picture";
  const sizes = region().sizes[use];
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
      sizes[index] = input.valueAsNumber;
      if (use === "picture") refresh();
      else announce("sizes");
    });
    return html("label", {}, html("code", {}, name), input);
  };
  byId("sizes").replaceChildren(...region().parameters.map(field));
});
