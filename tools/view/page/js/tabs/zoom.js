// The part of the trace that both murals show. Time and address run from 0 to 1.

const NARROWEST = 1e-6;

/** @type {{time: Point, address: Point}} */
export const view = { time: [0, 1], address: [0, 1] };

export function zoomOut() {
  Object.assign(view, { time: [0, 1], address: [0, 1] });
}

/**
 * Both `around` and `slide` are shares of what is shown.
 * @param {"time" | "address"} axis @param {number} factor @param {number} around @param {number} slide
 */
function change(axis, factor, around, slide) {
  const [from, to] = view[axis];
  const length = Math.min(Math.max((to - from) * factor, NARROWEST), 1);
  const start = Math.min(Math.max(from + (to - from) * (around + slide) - length * around, 0), 1 - length);
  view[axis] = [start, Math.min(start + length, 1)];
}

/** @type {Record<string, Parameters<typeof change> | undefined>} */
const KEYS = {
  "+": ["time", 0.5, 0.5, 0],
  "=": ["time", 0.5, 0.5, 0],
  "-": ["time", 2, 0.5, 0],
  PageUp: ["address", 0.5, 0.5, 0],
  PageDown: ["address", 2, 0.5, 0],
  ArrowLeft: ["time", 1, 0, -0.2],
  ArrowRight: ["time", 1, 0, 0.2],
  ArrowUp: ["address", 1, 0, -0.2],
  ArrowDown: ["address", 1, 0, 0.2],
};

/** @param {HTMLCanvasElement} canvas @param {() => void} redraw */
export function listenForZoom(canvas, redraw) {
  const zoom = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    const factor = 2 ** ((event.deltaY || event.deltaX) / 200);
    if (event.shiftKey) change("address", factor, event.offsetY / canvas.clientHeight, 0);
    else change("time", factor, event.offsetX / canvas.clientWidth, 0);
    redraw();
  };
  canvas.addEventListener("wheel", zoom, { passive: false });
  canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
  canvas.addEventListener("pointermove", (event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    change("time", 1, 0, -event.movementX / canvas.clientWidth);
    change("address", 1, 0, -event.movementY / canvas.clientHeight);
    redraw();
  });
  canvas.addEventListener("keydown", (event) => {
    const action = KEYS[event.key];
    if (!action || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    change(...action);
    redraw();
  });
}
