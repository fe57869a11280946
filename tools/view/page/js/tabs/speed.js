// Times the step that is shown against the original. Results stay, each with the directives that it is about.

import { ask } from "../api.js";
import { button, byId, control, counted, html } from "../dom.js";
import { draft, keep } from "../draft.js";
import { edit } from "../history.js";
import { coloured } from "../panels/words.js";
import { focus, isCurrent, on, refresh, region, sizesFor, sizesInWords, state } from "../state.js";

/** Times within this factor of each other are not told apart. */
const MARGIN = 1.05;
/** Below this, the clock and the call are much of the time. */
const LEAST_SECONDS = 2e-6;
const MOST_KEPT = 50;
const MOST_UNFOLDED = 4;

/** @type {{stop: AbortController, title: string, what: string} | null} */
let running = null;
/** Why the last try has no result. */
let failure = "";

/** The step that is shown: its number, its directives since the start of its version, and what to call it. */
function shownStep() {
  const { steps, versions } = state.scene ?? { steps: [], versions: [] };
  const step = Math.min(state.step ?? Infinity, steps.length);
  const version = step ? versions.findIndex((it) => step <= it.last_step) : -1;
  const start = version < 0 ? 0 : (versions[version - 1]?.last_step ?? 0) + 1;
  const whole = versions.length < 2 ? "The whole script" : `Version ${version + 1} of ${versions.length}`;
  const isEnd = step === (versions[version]?.last_step ?? steps.length);
  const what = step === 0 ? "The source's order" : isEnd ? whole : `Step ${step} of ${steps.length}`;
  return { step, what, directives: steps.slice(start, step).map((it) => it.text) };
}

/** @param {string} name @param {number} seconds @param {number} longest */
function bar(name, seconds, longest) {
  const [unit, factor] = seconds < 1e-3 ? ["µs", 1e6] : seconds < 1 ? ["ms", 1e3] : ["s", 1];
  const filled = html("span", { class: `bar ${name.toLowerCase()}` });
  filled.style.width = `${(75 * seconds) / longest}%`;
  const time = `${Number((seconds * factor).toPrecision(3))} ${unit}`;
  return html("div", { class: "row" }, html("span", { class: "label" }, name), filled, time);
}

/** @param {Timing} timing */
function headline({ original_seconds: before, scripted_seconds: after, runs_new_loops }) {
  const ratio = Math.max(before, after) / Math.min(before, after);
  if (!runs_new_loops) return "The original loops, both times";
  if (Math.max(before, after) < LEAST_SECONDS) return "Too short to compare";
  return ratio < MARGIN ? "About as fast" : `${ratio.toFixed(2)}× ${after < before ? "faster" : "slower"}`;
}

/** @param {Measurement} measurement */
async function restore({ script: earlier, step }) {
  await edit((await ask("restore", { ...focus(), earlier })).script, step);
}

/** @param {Measurement} measurement @param {number} number */
function result(measurement, number) {
  const {
    original_seconds: before,
    scripted_seconds: after,
    threads,
    difference,
    directives,
  } = measurement.timing;
  const [longest, isOld] = [Math.max(before, after), measurement.digest !== region().digest];
  const isShown = !isOld && isCurrent() && `${shownStep().directives}` === `${directives}`;
  const bits = html(
    "span",
    { class: difference ? "bad" : "good" },
    difference ? `✕ ${difference}` : "✓ same bits",
  );
  const setting = [measurement.sizes, counted(threads, "thread")].filter(Boolean).join(", ");
  const action = isShown
    ? html("b", { class: "badge" }, "Shown now")
    : button("Restore this script", () => restore(measurement));
  const script = html(
    "details",
    { open: directives.length <= MOST_UNFOLDED || undefined },
    html(
      "summary",
      {},
      `#${number} at ${measurement.clock} · ${measurement.what} · ${counted(directives.length, "directive")}`,
    ),
    html("code", {}, ...coloured(directives.map((it) => `${it};`).join(" "))),
  );
  const notes = [
    ...(isOld ? ["The source has changed since: these are the times of its earlier loops."] : []),
    ...measurement.timing.notes,
  ];
  return html(
    "article",
    { class: isOld ? "old" : undefined },
    html(
      "div",
      { class: "row" },
      html("h3", {}, headline(measurement.timing)),
      bits,
      html("small", {}, setting),
      action,
    ),
    bar("Original", before, longest),
    bar("Script", after, longest),
    script,
    ...notes.map((note) => html("p", {}, note)),
  );
}

function draw() {
  const own = draft.timings.filter((it) => it.title === region().title || it.digest === region().digest);
  const progress =
    running &&
    html(
      "p",
      { class: "notice" },
      `Timing @${running.title}: ${running.what.toLowerCase()}… You can work meanwhile.`,
    );
  byId("speed").replaceChildren(
    ...(progress ? [progress] : []),
    ...(failure ? [html("p", { class: "notice error" }, `✕ Not timed: ${failure}`)] : []),
    ...own.map((it, index) => result(it, own.length - index)),
  );
  control("time").disabled = running !== null;
  byId("cancel").hidden = running === null;
  byId("timed").textContent = shownStep().what;
  byId("tabs").classList.toggle("timing", running !== null);
}

byId("time").addEventListener("click", async () => {
  const [stop, { title, digest }] = [new AbortController(), region()];
  try {
    if (!isCurrent()) await refresh();
    const { step, what } = shownStep();
    const request = { ...focus(), step, sizes: sizesFor("time") };
    const kept = { title, digest, what, script: state.script, step: state.step, sizes: sizesInWords("time") };
    [running, failure] = [{ stop, title, what }, ""];
    draw();
    const timing = await ask("time", request, stop.signal);
    const clock = new Date().toLocaleTimeString([], { timeStyle: "short" });
    keep({ timings: [{ ...kept, clock, timing }, ...draft.timings].slice(0, MOST_KEPT) });
  } catch (why) {
    failure = stop.signal.aborted ? "" : /** @type {Error} */ (why).message;
  }
  running = null;
  draw();
});
byId("cancel").addEventListener("click", () => running?.stop.abort());
on(["region", "script", "sizes"], () => (failure = ""));
on(["diagnostics"], draw);
