// Colours the names in a line of a script or of loops.

import { html, tone } from "../dom.js";
import { state } from "../state.js";

/** @param {string} line @returns {(Node | string)[]} */
export function coloured(line) {
  const names = state.scene?.statements.map((statement) => statement.name) ?? [];
  return line.split(/(#.*|[A-Za-z_]\w*)/).map((word) => {
    if (word.startsWith("#")) return html("span", { class: "comment" }, word);
    const statement = names.findIndex((name) => word === name || word.startsWith(`${name}_`));
    return statement < 0 ? word : html("span", { class: `name ${tone(statement)}` }, word);
  });
}

/** Such as `S1(i=2, j=3)`. @param {Statement} statement @param {number[]} values */
export function instanceName({ name, iterators }, values) {
  return `${name}(${iterators.map((it, index) => `${it}=${values[index]}`).join(", ")})`;
}
