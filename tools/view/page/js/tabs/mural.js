// The memory trace before and after the script. The engine reduces it to pixels; this colours them.

import { ask, inTurn } from "../api.js";
import { byId, control, counted, html, tone } from "../dom.js";
import { light, on, region, state } from "../state.js";
import { rest, say } from "../status.js";
import { listenForZoom, view, zoomOut } from "./zoom.js";

/** The side and the number of the pattern that is lit. @type {Point | null} */
let chosen = null;

const sides = ["Before", "After"].map((title) => {
  const canvas = html("canvas", { tabindex: 0, role: "img", "aria-label": `${title}: time against address` });
  const [summary, bands, patterns] = [
    html("span"),
    html("div", { class: "bands" }),
    html("div", { class: "patterns" }),
  ];
  const heading = html("h3", {}, title, summary);
  byId("mural").append(
    html("section", {}, heading, html("div", { class: "trace" }, bands, canvas), patterns),
  );
  listenForZoom(canvas, () => draw());
  return { canvas, summary, bands, patterns };
});
const swatches = ["hit", "miss", "pattern"].map((kind) => html("span", { class: `swatch ${kind}` }, kind));
byId("whole").after(...swatches);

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
  const label = html("div", {}, html("code", {}, name));
  Object.assign(label.style, { top: `${top}%`, height: `${bottom - top}%` });
  label.hidden = top === bottom;
  return label;
}

/** @param {Pattern} pattern @param {number} side @param {number} total */
function patternButton({ number, text, statements, arrays, occurrences, accesses, misses }, side, total) {
  const isChosen = `${chosen}` === `${[side, number]}`;
  const share = `${Math.round((100 * accesses) / total)}% of accesses`;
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
  if (state.tab !== "mural" || !state.shown || state.shown.region !== state.region || width * height === 0)
    return;
  byId("mural").ariaBusy = "true";
  const drawing = await ask("mural", {
    ...state.shown,
    sizes: region().sizes.mural,
    cache_bytes: Number(control("cache").value),
    window: { width, height, ...view, pattern: chosen },
  });
  const focused = document.activeElement?.getAttribute("data-pattern");
  drawing.sides.forEach(({ accesses, misses, patterns, pixels }, number) => {
    const side = sides[number];
    paint(side.canvas, pixels, width, height);
    const rate = `${((100 * misses) / Math.max(accesses, 1)).toFixed(1)}%`;
    side.summary.textContent = `${counted(accesses, "access", "accesses")}, ${counted(misses, "miss", "misses")} (${rate})`;
    side.bands.replaceChildren(...drawing.bands.map(bandLabel));
    side.patterns.replaceChildren(...patterns.map((pattern) => patternButton(pattern, number, accesses)));
  });
  /** @type {HTMLElement | null} */ (byId("mural").querySelector(`[data-pattern="${focused}"]`))?.focus();
  if (drawing.notes.length) say("plain", drawing.notes.join(" "));
  else rest();
  byId("mural").ariaBusy = "false";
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
