// What the page is looking at. Each part of the page listens here, and knows none of the others.

import { ask, inTurn } from "./api.js";

/** It changes with the files. */
export const subject = await ask("open", {});

export const state = {
  region: 0,
  script: subject.script,
  /** How many directives have run, if not all. @type {number | null} */
  step: null,
  /** @type {Aim} */
  aim: null,
  /** How many values of each loop are drawn, if the user has said so. @type {number | null} */
  span: null,
  /** The sizes that the user has chosen, by use, region and parameter. @type {Map<string, number>} */
  sizes: new Map(),
  /** @type {Tab} */
  tab: "picture",
  /** The last that could be drawn. @type {Scene | null} */
  scene: null,
  /** The request that gave `scene`. @type {Focus | null} */
  shown: null,
  /** What is known of the script as it stands. @type {Reading} */
  reading: { diagnostics: [], block: null, renewed: null },
  /** The statements that stand out in the code. @type {number[]} */
  lit: [],
  /** Whether the server no longer answers. */
  hasEnded: false,
};

/**
 * @typedef {"files" | "region" | "script" | "scene" | "diagnostics" | "tab" | "sizes" | "lit" | "folds" | "progress"
 *   | "theme"} Change
 */
const changes = new EventTarget();

/** @param {Change[]} kinds @param {() => void} listener */
export function on(kinds, listener) {
  for (const kind of kinds) changes.addEventListener(kind, listener);
}

/** @param {Change} kind */
export function announce(kind) {
  changes.dispatchEvent(new Event(kind));
}

export function region() {
  return subject.regions[state.region];
}

/** The numbers of the regions, the hottest first. */
export function byShare() {
  const share = (/** @type {number} */ it) => subject.regions[it].share ?? -1;
  return [...subject.regions.keys()].sort((a, b) => share(b) - share(a));
}

/** Those of the file that holds the region. */
export function sourceLines() {
  return (region().included?.text ?? subject.source).split(/\r\n|\r|\n/);
}

/** @param {Use} use @param {string} parameter */
export const sizeKey = (use, parameter) => JSON.stringify([use, region().title, parameter]);

/** @param {Use} use */
export function sizesFor(use) {
  const { parameters, sizes } = region();
  return parameters.map((name, index) => state.sizes.get(sizeKey(use, name)) ?? sizes[use][index]);
}

/** Such as `n = 100, m = 50`. @param {Use} use */
export function sizesInWords(use) {
  return sizesFor(use)
    .map((size, index) => `${region().parameters[index]} = ${size}`)
    .join(", ");
}

/** What every request about the script says. */
export function focus() {
  return { revision: subject.revision, region: state.region, script: state.script };
}

/** Whether the picture is of the region's loops as they are now, whatever its script. */
export function isOfRegion() {
  return state.shown?.region === state.region && state.shown.revision === subject.revision;
}

/** Whether the picture is that of the script as it stands, so that a gesture can add to it. */
export function isCurrent() {
  return isOfRegion() && state.shown?.script === state.script && state.shown.step === state.step;
}

/** The end of the version that is aimed at, unless that is the end of the script. @param {Scene} scene @param {Aim} aim */
function aimedStep({ versions, steps }, aim) {
  const isMeant = (/** @type {Version} */ it) =>
    aim === "running" ? it.applies : aim !== null && aim < steps[it.last_step]?.line;
  return versions.slice(0, -1).find(isMeant)?.last_step ?? null;
}

export const refresh = inTurn(async () => {
  /** @type {Focus} */
  const request = {
    ...focus(),
    step: state.step,
    span: state.span,
    sizes: sizesFor("picture"),
    work_sizes: sizesFor("time"),
  };
  document.body.ariaBusy = "true";
  try {
    let { scene, ...reading } = await ask("picture", request);
    const isLatest = request.script === state.script && request.step === state.step;
    const step = scene && isLatest && request.region === state.region ? aimedStep(scene, state.aim) : null;
    if (step !== null) {
      Object.assign(state, { step, aim: null });
      scene = (await ask("picture", Object.assign(request, { step }))).scene;
    } else if (!scene && !isOfRegion()) {
      scene = (await ask("picture", Object.assign(request, { script: "" }))).scene;
    }
    if (request.region !== state.region || request.revision !== subject.revision) return;
    state.reading = reading;
    if (scene) {
      Object.assign(state, { scene, shown: request });
      announce("scene");
    }
    announce("diagnostics");
  } finally {
    document.body.ariaBusy = "false";
  }
});

/** @param {string} script @param {number | null} step @param {Aim} aim */
export function show(script, step, aim = null) {
  Object.assign(state, { script, step, aim });
  announce("script");
  return refresh();
}

/** @param {number[]} statements */
export function light(statements) {
  state.lit = statements;
  announce("lit");
}
