// The memory trace before and after the script. The engine reduces it to pixels; this colours them.

import { ask, inTurn } from "../api.js";
import { byId, control, counted, html, percent, tone } from "../dom.js";
import { coloured, instanceName } from "../panels/words.js";
import { isOfRegion, light, on, sizesFor, state } from "../state.js";
import { conclude, rest, say } from "../status.js";
import { ruler } from "./ruler.js";
import { listenForZoom, view, zoomOut } from "./zoom.js";

/** How many pixels from an access the pointer may be. */
const REACH = 4;
const MOST_STATEMENTS = 4;

/** The side and the number of the pattern that is lit. @type {Point | null} */
let chosen = null;

const sides = ["Before", "After"].map((title, side) => {
  const canvas = html("canvas", { tabindex: 0, role: "img", "aria-label": `${title}: time against address` });
  const [summary, ticks] = [html("span"), html("div")];
  const [bands, shares, patterns] = ["bands", "shares", "patterns"].map((it) => html("div", { class: it }));
  const [heading, trace] = [html("h3", {}, title, summary), html("div", { class: "trace" }, bands, canvas)];
  const axis = html("div", { class: "ruler", title: "Accesses so far" }, "time", ticks);
  byId("mural").append(html("section", {}, heading, trace, axis, shares, patterns));
  listenForZoom(canvas, () => draw());
  canvas.addEventListener("pointermove", ({ offsetX, offsetY, buttons }) => {
    const around = (
      /** @type {Point} */ [from, to],
      /** @type {number} */ pixel,
      /** @type {number} */ all,
    ) => [-REACH, REACH].map((it) => from + ((to - from) * (pixel + it)) / all);
    const [time, address] = [
      around(view.time, offsetX, canvas.width),
      around(view.address, offsetY, canvas.height),
    ];
    point(buttons ? null : { side, time, address });
  });
  canvas.addEventListener("pointerleave", () => point(null));
  return { canvas, summary, bands, ticks, shares, patterns };
});
const swatches = ["hit", "miss", "pattern"].map((kind) => html("span", { class: `swatch ${kind}` }, kind));
byId("whole").after(...swatches);

const request = () => ({
  ...state.shown,
  sizes: sizesFor("mural"),
  cache_bytes: Number(control("cache").value),
});

/** What the pointer is at. @type {object | null} */
let spot = null;

const describe = inTurn(async () => {
  const { scene } = state;
  const found = spot && isOfRegion() && (await ask("reference", { ...request(), spot }));
  if (!spot || !found || !scene) return rest();
  const { number, statement, iterators, cell, is_write, misses } = found;
  const instance = html("code", {}, instanceName(scene.statements[statement], iterators));
  const words = [instance, is_write ? " writes " : " reads ", html("code", {}, cell)];
  say("plain", `Access ${number.toLocaleString("en")}: `, ...words, misses ? ", a miss." : ", a hit.");
});

/** @param {object | null} wanted */
function point(wanted) {
  spot = wanted;
  describe();
}

/** @param {MuralSide} side @param {Drawing["part"]} part */
function counts({ accesses, misses }, part) {
  const rate = `${((100 * misses) / Math.max(accesses, 1)).toFixed(1)}%`;
  const own = `${counted(accesses, "access", "accesses")}, ${counted(misses, "miss", "misses")} (${rate})`;
  if (!part) return [own];
  const whole = new Intl.NumberFormat("en", { notation: "compact", compactDisplay: "long" }).format(part[1]);
  return [
    own,
    html("b", {}, ` in the first ${part[0]} values of each loop, of about ${whole} accesses in all`),
  ];
}

/** The statements with the most accesses. @param {MuralSide} side */
function shares({ statements, accesses, misses }) {
  const busiest = [...statements.keys()].sort((a, b) => statements[b][0] - statements[a][0]);
  const words = (/** @type {number} */ it) =>
    `${state.scene?.statements[it].name} ${percent(statements[it][0] / accesses)} (${percent(statements[it][1] / Math.max(misses, 1))})`;
  const listed = busiest.filter((it) => statements[it][0] > 0).slice(0, MOST_STATEMENTS);
  return coloured(`Accesses (misses): ${listed.map(words).join(", ")}`);
}

/** @param {HTMLCanvasElement} canvas @param {string} pixels @param {number} width @param {number} height */
function paint(canvas, pixels, width, height) {
  const [hit, miss, lit] = swatches.map((it) => getComputedStyle(it).color.match(/\d+/g)?.map(Number) ?? []);
  const [levels, image] = [atob(pixels), new ImageData(width, height)];
  for (let pixel = 0; pixel < width * height; pixel++) {
    const all = levels.charCodeAt(3 * pixel);
    if (all === 0) continue;
    const [missed, isLit] = [levels.charCodeAt(3 * pixel + 1) / all, levels.charCodeAt(3 * pixel + 2) > 0];
    for (let part = 0; part < 3; part++) {
      image.data[4 * pixel + part] = isLit
        ? lit[part]
        : hit[part] + (miss[part] - hit[part]) * (missed && 0.5 + missed / 2);
    }
    image.data[4 * pixel + 3] = isLit ? 255 : (110 + all * 0.57) * (chosen ? 0.3 : 1);
  }
  Object.assign(canvas, { width, height });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/** @param {[string, number, number]} band */
function bandLabel([name, ...ends]) {
  const [from, to] = view.address;
  const [top, bottom] = ends.map((end) => 100 * Math.min(Math.max((end - from) / (to - from), 0), 1));
  const label = html("div", {}, html("code", { title: name }, name));
  Object.assign(label.style, { top: `${top}%`, height: `${bottom - top}%` });
  label.hidden = top === bottom;
  return label;
}

/** @param {Pattern} pattern @param {number} side @param {number} total */
function patternButton({ number, text, statements, arrays, occurrences, accesses, misses }, side, total) {
  const isChosen = `${chosen}` === `${[side, number]}`;
  const share = `${percent(accesses / total)} of accesses`;
  const facts = [arrays.join(", "), counted(occurrences, "time"), share, counted(misses, "miss", "misses")];
  const button = html(
    "button",
    { class: tone(statements[0]), "aria-pressed": isChosen, "data-pattern": `${side} ${number}` },
    html("code", {}, text),
    html("small", {}, facts.join(" · ")),
  );
  button.addEventListener("click", () => {
    chosen = isChosen ? null : [side, number];
    light(isChosen ? [] : statements);
    draw();
  });
  return button;
}

const draw = inTurn(async () => {
  const { clientWidth: width, clientHeight: height } = sides[0].canvas;
  if (state.tab !== "mural" || !isOfRegion() || width * height === 0) return;
  const window = { width, height, ...view, pattern: chosen };
  byId("mural").ariaBusy = "true";
  const drawing = await ask("mural", { ...request(), window }).finally(
    () => (byId("mural").ariaBusy = "false"),
  );
  const focused = document.activeElement?.getAttribute("data-pattern");
  byId("mural").style.setProperty("--names", `${Math.max(...drawing.bands.map((it) => it[0].length), 4)}`);
  drawing.sides.forEach((own, number) => {
    const side = sides[number];
    paint(side.canvas, own.pixels, width, height);
    side.summary.replaceChildren(...counts(own, drawing.part));
    side.bands.replaceChildren(...drawing.bands.map(bandLabel));
    side.ticks.replaceChildren(...ruler(window.time, own.accesses, width));
    side.shares.replaceChildren(...shares(own));
    side.patterns.replaceChildren(
      ...own.patterns.map((pattern) => patternButton(pattern, number, own.accesses)),
    );
  });
  /** @type {HTMLElement | null} */ (byId("mural").querySelector(`[data-pattern="${focused}"]`))?.focus();
  if (drawing.notes.length) conclude("plain", drawing.notes.join(" "));
  else rest();
});

on(["scene", "sizes", "tab"], () => {
  chosen = null;
  draw();
});
on(["theme"], draw);
on(["region"], zoomOut);
byId("cache").addEventListener("change", draw);
byId("whole").addEventListener("click", () => (zoomOut(), draw()));
new ResizeObserver(draw).observe(sides[0].canvas);
