// A gesture in progress, by mouse or keyboard: its shadow, its resistance, and the script that it ends in.

import { ask, inTurn } from "../api.js";
import { classes, control } from "../dom.js";
import { edit } from "../history.js";
import { isCurrent, state } from "../state.js";
import { conclude, inWords, rest, say } from "../status.js";
import { drawn, layers, rectangle } from "./canvas.js";
import { shadowOf } from "./shadow.js";

/** How many iterations the pointer must go to leave a place that holds the shadow. Elsewhere it is a half. */
const BREAKAWAY = 1.25;

/**
 * `pull` is where the pointer is, in iterations, and absent if nothing is to resist.
 * @typedef {{gesture: Gesture, figure?: Figure, target?: Target, pull?: Point}} Wish
 */

/** @param {Grip} grip @param {Point} by @param {Modifiers} keys @returns {Wish | null} */
export function wishInPlane(grip, by, keys) {
  if (grip.kind === "label") return null;
  const { figure } = grip;
  const { plane, pile } = figure.box;
  const common = {
    at: keys.ctrlKey || keys.metaKey ? plane.at : figure.shape.at,
    axes: pile.axes,
    literal: keys.altKey,
    by: /** @type {Point} */ ([by[0], plane.axis ? by[1] : 0]),
  };
  if (grip.kind === "dots") return { figure, gesture: { kind: "shift", ...common } };
  return { figure, gesture: { kind: "handle", handle: grip.handle, reshape: keys.shiftKey, ...common } };
}

/** @param {Position} at @param {Target} target @returns {Wish} */
export function wishToMove(at, target) {
  return { target, gesture: { kind: "move", at, to: target.to, side: target.side } };
}

export class Drag {
  /** @type {Wish | null} */
  #wanted = null;
  /** @type {{wish: Wish, proposal: Proposal} | null} */
  #shown = null;
  /** @type {Map<string, Proposal>} */
  #known = new Map();
  #isOver = false;
  /** Why the shadow has not followed the pointer. @type {string | null} */
  #resisted = null;
  #focus = state.shown;

  /** @param {Wish | null} wish */
  propose(wish) {
    this.#wanted = wish;
    return this.#follow();
  }

  #follow = inTurn(async () => {
    const wish = this.#wanted;
    const proposal = wish && (await this.#ask(wish.gesture));
    if (this.#isOver) return;
    const isHeld = wish && proposal && this.#holds(wish, proposal);
    if (!isHeld) this.#shown = wish && proposal && { wish, proposal };
    this.#draw(isHeld ? proposal : null);
  });

  /** @param {Gesture} gesture @returns {Promise<Proposal>} */
  async #ask(gesture) {
    if (!isCurrent()) return { directives: [], refusal: "the picture is not that of the script" };
    const key = JSON.stringify(gesture);
    const proposal = this.#known.get(key) ?? (await ask("gesture", { ...this.#focus, gesture }));
    this.#known.set(key, proposal);
    return proposal;
  }

  /** @param {Wish} wish @param {Proposal} proposal */
  #holds({ pull }, { preview: next }) {
    const [gesture, last] = [this.#shown?.wish.gesture, this.#shown?.proposal.preview];
    if (!pull || !gesture || !("by" in gesture) || !last || !next) return false;
    if (pull.some((value, direction) => Math.abs(value - gesture.by[direction]) >= BREAKAWAY)) return false;
    const feel = control("feel").value;
    if (feel === "resist") return !last.violation && next.violation !== null;
    return feel === "stick" && last.locality > Math.max(next.locality, 0);
  }

  /** @param {Proposal | null} resisted */
  #draw(resisted) {
    const { wish, proposal } = this.#shown ?? {};
    const preview = proposal?.directives.length ? proposal.preview : undefined;
    layers.shadow.replaceChildren();
    layers.shadow.setAttribute(
      "class",
      classes("shadow", preview && (preview.violation ? "illegal" : "legal")),
    );
    if (!wish || !proposal) return rest();
    this.#resisted = (!preview && resisted?.preview?.violation) || null;
    if (this.#resisted) say("bad", `✕ That ${this.#resisted}. Pull further to do it anyway.`);
    else say(...inWords(proposal));
    if (wish.target) layers.shadow.append(rectangle(wish.target, "target"));
    if (wish.figure && preview) layers.shadow.append(...shadowOf(wish.figure, preview));
  }

  /** Adds what the shadow shows to the script, or says why not. */
  async commit() {
    await this.#follow();
    if (this.#isOver) return;
    const proposal = this.#shown?.proposal;
    this.cancel();
    if (!proposal)
      return conclude("plain", "No change: drop it on a plane, a label, a card or a slot beside one.");
    if (this.#resisted)
      return conclude("bad", `No change: that ${this.#resisted}. Pull further to do it anyway.`);
    const { script, directives, removed } = proposal;
    const added = directives.length - (removed ? 1 : 0);
    const changes = script !== undefined && (removed || directives.length > 0);
    if (changes && !(isCurrent() && this.#focus === state.shown))
      return conclude("plain", "No change: the picture has changed meanwhile.");
    const done = changes && edit(script, state.step === null ? null : state.step + added);
    conclude(...inWords(proposal));
    await done;
  }

  cancel() {
    this.#isOver = true;
    layers.shadow.replaceChildren();
    rest();
  }
}

/** For a gesture that takes no dragging. @param {Gesture} gesture */
export function perform(gesture) {
  const drag = new Drag();
  drag.propose({ gesture });
  return drag.commit();
}

/** Shows where a label can be dropped. @param {boolean} isShown */
export function showSlots(isShown) {
  const slots = drawn.targets.filter((it) => isShown && it.kind === "slot");
  layers.hints.replaceChildren(...slots.map((slot) => rectangle(slot, "slot")));
}
