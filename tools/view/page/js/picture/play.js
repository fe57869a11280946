// Lights the dots in the order in which they run.

import { byId, html } from "../dom.js";
import { light, on, state } from "../state.js";
import { rest, say } from "../status.js";
import { drawn, root } from "./canvas.js";
import { redrawn } from "./draw.js";

const WHOLE_MS = 12000;
const SLOWEST_MS = 350;
let frame = 0;

function stop() {
  if (!frame) return;
  cancelAnimationFrame(frame);
  frame = 0;
  root.classList.remove("playing");
  for (const { element } of drawn.dots.values()) element.removeAttribute("class");
  byId("play").ariaPressed = "false";
  light([]);
  rest();
}

/** @param {Scene} scene */
function play({ picture: { instances }, statements }) {
  const order = [...instances.keys()].sort((a, b) => instances[a][1] - instances[b][1]);
  const [start, pace] = [performance.now(), Math.min(WHOLE_MS / order.length, SLOWEST_MS)];
  /** @param {number | undefined} instance @param {string} kind */
  const mark = (instance, kind) =>
    drawn.dotsOf[instance ?? -1]?.forEach((dot) => dot.element.setAttribute("class", kind));
  let done = 0;
  const advance = () => {
    const due = Math.floor((performance.now() - start) / pace) + 1;
    if (due > order.length) return stop();
    for (; done < due; done++) {
      mark(order[done - 1], "done");
      mark(order[done], "running");
    }
    const [statement, , values] = instances[order[done - 1]];
    say(
      "plain",
      `${done} of ${order.length}: `,
      html("code", {}, `${statements[statement].name}(${values.join(", ")})`),
    );
    if (state.lit[0] !== statement) light([statement]);
    frame = requestAnimationFrame(advance);
  };
  root.classList.add("playing");
  byId("play").ariaPressed = "true";
  frame = requestAnimationFrame(advance);
}

byId("play").addEventListener("click", () => (frame ? stop() : state.scene && play(state.scene)));
redrawn.addEventListener("draw", stop);
on(["tab"], stop);
