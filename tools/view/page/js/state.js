// What the page is looking at. Each part of the page listens here, and knows none of the others.

import { ask, inTurn } from "./api.js";

export const subject = await ask("open", {});

export const state = {
  region: 0,
  script: subject.script,
  /** How many directives have run, if not all. @type {number | null} */
  step: null,
  /** How many values of each loop are drawn, if the user has said so. @type {number | null} */
  span: null,
  /** @type {Tab} */
  tab: "picture",
  /** The last that could be drawn. @type {Scene | null} */
  scene: null,
  /** The request that gave `scene`. @type {{region: number, script: string, step: number | null, sizes: number[]} | null} */
  shown: null,
  /** @type {Diagnostic[]} */
  diagnostics: [],
  /** The statements that stand out in the code. @type {number[]} */
  lit: [],
};

/** @typedef {"region" | "script" | "scene" | "diagnostics" | "tab" | "sizes" | "lit" | "theme"} Change */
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

/** Whether the picture is that of the script as it stands, so that a gesture can add to it. */
export function isCurrent() {
  const { shown } = state;
  return shown?.script === state.script && shown.region === state.region && shown.step === state.step;
}

export const refresh = inTurn(async () => {
  const request = {
    region: state.region,
    script: state.script,
    step: state.step,
    span: state.span,
    sizes: [...region().sizes.picture],
  };
  document.body.ariaBusy = "true";
  try {
    let { diagnostics, scene } = await ask("picture", request);
    if (!scene && state.shown?.region !== request.region) {
      request.script = "";
      scene = (await ask("picture", request)).scene;
    }
    if (request.region !== state.region) return;
    state.diagnostics = diagnostics;
    if (scene) {
      Object.assign(state, { scene, shown: request });
      announce("scene");
    }
    announce("diagnostics");
  } finally {
    document.body.ariaBusy = "false";
  }
});

/** @param {string} script @param {number | null} step */
export function show(script, step) {
  Object.assign(state, { script, step });
  announce("script");
  return refresh();
}

/** @param {number[]} statements */
export function light(statements) {
  state.lit = statements;
  announce("lit");
}
