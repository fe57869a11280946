// Where a statement or a loop can be dropped.

import { GAP, SLOT, X_AXIS } from "./layout.js";

/** @param {Position} to @param {Side} side @param {Box} box @param {Target["kind"]} kind @returns {Target} */
const target = (to, side, { x, y, width, height }, kind) => ({ to, side, kind, x, y, width, height });

/** In the order of the text, and the small ones before those that they lie in. @param {Layout} layout */
export function targets({ nests }) {
  return nests.flatMap((box, number) => {
    const { nest, x, width } = box;
    const slot = (/** @type {Side} */ side, /** @type {number} */ x) =>
      target(side === "after" ? nest.last : nest.at, side, { ...box, x: x + 3, width: SLOT - 6 }, "slot");
    return [
      slot("before", x - SLOT),
      ...box.piles.flatMap((pile) => pile.planes).flatMap(targetsOf),
      ...(nest.piles.length ? [target(nest.at, "inside", box, "card")] : []),
      ...(nests[number + 1]?.y === box.y ? [] : [slot("after", x + width)]),
    ];
  });
}

/** @param {PlaneBox} box @returns {Target[]} */
function targetsOf(box) {
  const { plane, pile, chips, x, y, width, height } = box;
  if (!pile.axis) return [];
  const onLabels = chips.flatMap((chip) => {
    if (chips.length === 1) return [target(plane.at, "inside", chip, "label")];
    const half = { ...chip, width: chip.width / 2 };
    return [
      target(chip.shape.at, "before", half, "gap"),
      target(chip.shape.at, "after", { ...half, x: chip.x + half.width }, "gap"),
    ];
  });
  const below = { x, y: y + height, width, height: X_AXIS };
  return [
    target(plane.at, "before", { x, y: Math.min(chips[0]?.y ?? y, y) - GAP, width, height: GAP }, "gap"),
    ...onLabels,
    target(plane.at, "inside", box, "plane"),
    ...(plane === pile.planes.at(-1) ? [target(plane.at, "after", below, "gap")] : []),
  ];
}
