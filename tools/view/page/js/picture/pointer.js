// The mouse in the picture.

import { svg } from "../dom.js";
import { activate, contains, drawn, layers, pixelOf, rectangle, root } from "./canvas.js";
import { Drag, perform, showSlots, wishInPlane, wishToMove } from "./drag.js";
import { hover, hoverAxis } from "./hover.js";
import { select, selection, toggle } from "./selection.js";

/** A press that moves less is a click. */
const SLACK = 4;

/** @typedef {{move(pixel: Point, keys: Modifiers): void, end(): void, cancel(): void}} Motion */

/** @template T @param {Map<EventTarget | null, T>} things @param {Event} event */
function under(things, event) {
  return things.get(event.composedPath().find((it) => things.has(it)) ?? null);
}

/** Dots on their way through their own plane, or card, go to no other place. @param {Target} target @param {Position} at */
function isElsewhere({ kind, to }, at) {
  const isAround = `${at.slice(0, to.length)}` === `${to}`;
  return kind === "slot" || (kind === "gap" ? to[0] !== at[0] : !isAround);
}

/** @param {Grip} grip @param {Point} start @returns {Motion} */
function dragging(grip, start) {
  const drag = new Drag();
  const at = grip.kind === "label" ? grip.at : grip.figure.shape.at;
  const ghost = svg("text", { class: "ghost" }, grip.kind === "label" ? grip.text : "");
  showSlots(grip.kind !== "handle");
  layers.hints.append(ghost);
  return {
    move(pixel, keys) {
      ghost.setAttribute("transform", `translate(${pixel[0] + 10},${pixel[1] - 6})`);
      const target = drawn.targets.find((it) => contains(it, pixel));
      if (grip.kind === "label") return void drag.propose(target ? wishToMove(at, target) : null);
      const { box } = grip.figure;
      if (target && isElsewhere(target, at) && grip.kind === "dots" && !keys.shiftKey) {
        return void drag.propose(wishToMove(keys.ctrlKey || keys.metaKey ? box.plane.at : at, target));
      }
      /** @type {Point} */
      const pull = [
        (pixel[0] - start[0]) / box.scales[0].pitch,
        box.plane.axis ? (pixel[1] - start[1]) / box.scales[1].pitch : 0,
      ];
      const wish = wishInPlane(grip, [Math.round(pull[0]), Math.round(pull[1])], keys);
      drag.propose(wish && { ...wish, pull });
    },
    end: () => (showSlots(false), drag.commit()),
    cancel: () => (showSlots(false), drag.cancel()),
  };
}

/** @param {Point} start @param {Dot[]} kept @returns {Motion} */
function selecting(start, kept) {
  const clear = () => layers.hints.replaceChildren();
  return {
    move([x, y]) {
      const band = {
        x: Math.min(x, start[0]),
        y: Math.min(y, start[1]),
        width: Math.abs(x - start[0]),
        height: Math.abs(y - start[1]),
      };
      layers.hints.replaceChildren(rectangle(band, "band", 0));
      select([...kept, ...[...drawn.dots.values()].filter((dot) => contains(band, dot.pixel))]);
    },
    end: clear,
    cancel: () => (clear(), select([])),
  };
}

let isPressed = false;

root.addEventListener("pointerdown", (down) => {
  if (down.button !== 0) return;
  const [start, grip, dot, axis] = [
    pixelOf(down),
    under(drawn.grips, down),
    under(drawn.dots, down),
    under(drawn.axes, down),
  ];
  const listening = new AbortController();
  const { signal } = listening;
  /** @type {Motion | undefined} */
  let motion;
  const release = () => {
    isPressed = false;
    root.classList.remove("dragging");
    listening.abort();
  };
  const move = (/** @type {PointerEvent} */ event) => {
    const pixel = pixelOf(event);
    if (!motion && (axis || Math.hypot(pixel[0] - start[0], pixel[1] - start[1]) < SLACK)) return;
    if (!motion) hover(undefined);
    root.classList.add("dragging");
    motion ??= grip ? dragging(grip, start) : selecting(start, down.shiftKey ? selection() : []);
    motion.move(pixel, event);
  };
  const end = () => {
    release();
    if (motion) motion.end();
    else if (axis) perform({ kind: "parallelize", at: axis.threads_at });
    else if (dot) toggle(dot);
    else select([]);
  };
  const cancel = () => (release(), motion?.cancel());
  isPressed = true;
  hoverAxis(undefined);
  if (grip?.figure) activate(grip.figure);
  addEventListener("pointermove", move, { signal });
  addEventListener("pointerup", end, { signal });
  addEventListener("pointercancel", cancel, { signal });
  addEventListener("keydown", (event) => event.key === "Escape" && cancel(), { signal });
});

// Not `pointerover`: a dot that has just been dropped under the pointer would hide the verdict on that.
root.addEventListener("pointermove", (event) => {
  if (isPressed) return;
  const [grip, dot, axis] = [under(drawn.grips, event), under(drawn.dots, event), under(drawn.axes, event)];
  const figure = grip?.figure ?? under(drawn.areas, event);
  // On the way to a handle, the pointer may cross the other polygons of the plane.
  if (figure && (grip?.kind === "label" || dot || drawn.active?.box !== figure.box)) activate(figure);
  hover(dot);
  hoverAxis(axis);
});
root.addEventListener("pointerout", () => {
  if (isPressed) return;
  hover(undefined);
  hoverAxis(undefined);
});
