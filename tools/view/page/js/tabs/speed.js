// Times the script against the original. Earlier results stay, each with the script that it is about.

import { ask } from "../api.js";
import { byId, control, counted, html } from "../dom.js";
import { edit } from "../history.js";
import { on, region, state } from "../state.js";
import { rest, say } from "../status.js";

/** @param {string} name @param {number} seconds @param {number} longest */
function bar(name, seconds, longest) {
  const [unit, factor] = seconds < 1e-3 ? ["µs", 1e6] : seconds < 1 ? ["ms", 1e3] : ["s", 1];
  const filled = html("span", { class: `bar ${name.toLowerCase()}` });
  filled.style.width = `${(75 * seconds) / longest}%`;
  return html(
    "div",
    { class: "row" },
    html("span", { class: "label" }, name),
    filled,
    `${(seconds * factor).toPrecision(3)} ${unit}`,
  );
}

/** @param {Timing} timing @param {string} script @param {string[]} sizes */
function result(
  { original_seconds: before, scripted_seconds: after, threads, difference, notes },
  script,
  sizes,
) {
  const longest = Math.max(before, after);
  const ratio = `${(longest / Math.min(before, after)).toFixed(2)}× ${after <= before ? "faster" : "slower"}`;
  const bits = html(
    "span",
    { class: difference ? "bad" : "good" },
    difference ? `✕ ${difference}` : "✓ same bits",
  );
  const back = html("button", {}, "Restore this script");
  back.addEventListener("click", () => edit(script, null));
  const setting = html("small", {}, [...sizes, counted(threads, "thread")].join(", "));
  return html(
    "article",
    {},
    html("div", { class: "row" }, html("h3", {}, ratio), bits, setting, back),
    bar("Original", before, longest),
    bar("Script", after, longest),
    ...notes.map((note) => html("p", {}, note)),
  );
}

byId("time").addEventListener("click", async () => {
  const request = { region: state.region, script: state.script, sizes: [...region().sizes.time] };
  const sizes = region().parameters.map((name, index) => `${name} = ${request.sizes[index]}`);
  control("time").disabled = true;
  say("plain", "Compiling and running…");
  try {
    const timing = await ask("time", request);
    if (request.region === state.region) byId("speed").prepend(result(timing, request.script, sizes));
    rest();
  } finally {
    control("time").disabled = false;
  }
});
on(["region"], () => byId("speed").replaceChildren());
