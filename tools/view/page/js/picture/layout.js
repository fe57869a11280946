// Where nests, piles and planes go. The spacing of the dots is the widest at which all fit.

const PITCHES = [56, 48, 42, 36, 32, 28, 25, 22, 20, 18, 16, 14];
/** A longer axis is drawn tighter. */
const MOST_STEPS = 48;
const SLOT = 26;
const CHIP = 20;
const LETTER = 6.7;
const LONGEST_LABEL = 40;
const [TITLE, PAD, GAP, Y_AXIS, X_AXIS, X_NAME] = [24, 10, 10, 38, 22, 26];

/** The shapes of a plane are set off from each other, so that none hides another. @param {number} pitch */
export function stagger(pitch, count = 2) {
  return Math.min(pitch / 4.5, (pitch * 0.5) / Math.max(count - 1, 1), 9);
}

/** @param {Shape[]} shapes @param {0 | 1} direction @param {number} pitch @returns {Scale} */
function scale(shapes, direction, pitch) {
  const values = shapes.flatMap((shape) => shape.outline.map((point) => point[direction]));
  const [least, most] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  return { least, most, start: 0, pitch: pitch * Math.min(1, MOST_STEPS / (most - least)) };
}

/** @param {Scale} scale */
const length = ({ least, most, pitch }) => (most - least) * pitch;

/** @param {Scale} scale @param {number} value */
export const toPixel = ({ least, start, pitch }, value) => start + (value - least) * pitch;

/**
 * `is_beside` puts the labels of a nest's first pile to its right, and not above each plane.
 * @typedef {{scene: Scene, pitch: number, is_beside: boolean}} Style
 */

/** @param {Shape} shape @param {Scene} scene @param {number} letters */
function chip(shape, scene, letters) {
  const whole = `${shape.name} ${scene.statements[shape.statement].text}`;
  const cut = letters < shape.name.length + 8 ? shape.name : `${whole.slice(0, letters - 1)}…`;
  const label = whole.length <= letters ? whole : cut;
  return { shape, label, x: 0, y: 0, width: label.length * LETTER + 12, height: CHIP };
}

/** Lets them flow into rows. Returns where those end. @param {Box[]} chips @param {Box} area */
function flow(chips, area) {
  let { x, y } = area;
  for (const chip of chips) {
    if (x > area.x && x + chip.width > area.x + area.width) [x, y] = [area.x, y + CHIP + 2];
    Object.assign(chip, { x, y });
    x += chip.width + 4;
  }
  return y + CHIP;
}

/** @param {Pile} pile @param {Point} corner @param {Style} style @returns {PileBox} */
function placePile(pile, [left, top], { scene, pitch, is_beside }) {
  const [isFirst, most] = [pile.axes[1] === 1, Math.max(...pile.planes.map((plane) => plane.shapes.length))];
  const margin = Math.max(pitch * 0.55, 19) + (stagger(pitch, most) * (most - 1)) / 2;
  const across = scale(
    pile.planes.flatMap((plane) => plane.shapes),
    0,
    pitch,
  );
  const x = left + (pile.planes.some((plane) => plane.axis) ? Y_AXIS : 4);
  const width = Math.max(length(across) + 2 * margin, 70);
  across.start = x + (width - length(across)) / 2;
  let y = top;
  const planes = pile.planes.map((plane) => {
    const up = scale(plane.shapes, 1, pitch);
    const height = plane.axis ? length(up) + 2 * margin : Math.max(24, (pitch - 28) * 1.8);
    const shared = Math.floor(((width + X_NAME) / plane.shapes.length - 18) / LETTER);
    const chips = plane.shapes.map((shape) =>
      chip(shape, scene, !isFirst ? 0 : is_beside ? LONGEST_LABEL : shared),
    );
    const notes = plane.axis?.notes.length ? 14 : 0;
    let end = 0;
    if (isFirst && is_beside) {
      y += notes;
      end = flow(chips, {
        x: x + width + 22,
        y: y + (plane.axis ? 0 : (height - CHIP) / 2),
        width: 0,
        height,
      });
    } else {
      y = flow(chips, { x, y, width: width + X_NAME, height }) + 3 + notes;
    }
    Object.assign(up, { start: y + (height + length(up)) / 2, pitch: -up.pitch });
    /** @type {PlaneBox} */
    const box = { plane, pile, x, y, width, height, scales: [across, up], chips };
    y = Math.max(y + height, end) + GAP;
    return box;
  });
  const below = (pile.axis ? X_AXIS : 0) + 13 * (pile.axis?.notes.length ?? 0);
  const right = Math.max(
    x + width + X_NAME,
    ...planes.flatMap((it) => it.chips).map((it) => it.x + it.width + 6),
  );
  return { pile, planes, x: left, y: top, width: right - left, height: y - GAP + below - top };
}

/**
 * The piles stand side by side, and wrap if `room` is too narrow.
 * @param {Nest} nest @param {Point} corner @param {number} room @param {Style} style
 * @returns {NestBox}
 */
function placeNest(nest, [x, y], room, style) {
  /** @type {PileBox[]} */
  const piles = [];
  const bottom = () => Math.max(...piles.map((box) => box.y + box.height));
  for (const pile of nest.piles) {
    const last = piles.at(-1);
    const box = placePile(pile, last ? [last.x + last.width, last.y] : [x + PAD, y + TITLE], style);
    piles.push(
      last && box.x + box.width + PAD > x + room ? placePile(pile, [x + PAD, bottom() + PAD], style) : box,
    );
  }
  const right = Math.max(...piles.map((box) => box.x + box.width));
  return { nest, piles, x, y, width: right + PAD / 2 - x, height: bottom() + PAD - y };
}

/** @param {number} room @param {Style} style @returns {Layout} */
function placeAll(room, style) {
  /** @type {NestBox[]} */
  const nests = [];
  const bottom = () => Math.max(0, ...nests.map((box) => box.y + box.height));
  for (const nest of style.scene.picture.nests) {
    const last = nests.at(-1);
    const at = (/** @type {Point} */ corner) => placeNest(nest, corner, room - 2 * SLOT, style);
    const box = at(last ? [last.x + last.width + SLOT, last.y] : [SLOT, PAD]);
    nests.push(last && box.x + box.width + SLOT > room ? at([SLOT, bottom() + PAD]) : box);
  }
  const width = Math.max(0, ...nests.map((box) => box.x + box.width)) + SLOT;
  return { nests, pitch: style.pitch, width, height: bottom() + PAD };
}

/** What cannot fit is scrolled, at a size that can be read. @param {Scene} scene @param {Point} room */
export function layOut(scene, [width, height]) {
  for (const pitch of PITCHES) {
    for (const is_beside of [true, false]) {
      const layout = placeAll(width, { scene, pitch, is_beside });
      if (layout.width <= width && layout.height <= height) return layout;
    }
  }
  return placeAll(width - 16, { scene, pitch: PITCHES[PITCHES.length - 2], is_beside: false });
}

/** In the order of the text, and the small ones before those that they lie in. @param {Layout} layout */
export function targets({ nests }) {
  return nests.flatMap((box, number) => {
    const { nest, x, y, width, height } = box;
    /** @type {Target[]} */
    const found = [
      { to: nest.at, side: "before", takes_dots: true, x: x - SLOT + 3, y, width: SLOT - 6, height },
    ];
    for (const plane of box.piles.flatMap((pile) => pile.planes)) found.push(...targetsOf(plane));
    if (nests[number + 1]?.y !== y) {
      found.push({
        to: nest.at,
        side: "after",
        takes_dots: true,
        x: x + width + 3,
        y,
        width: SLOT - 6,
        height,
      });
    }
    return found;
  });
}

/** @param {PlaneBox} box @returns {Target[]} */
function targetsOf(box) {
  const { plane, pile, chips, x, y, width, height } = box;
  if (!pile.axis) return [];
  /** @param {Position} to @param {Side} side @param {Box} box @returns {Target} */
  const gap = (to, side, { x, y, width, height }) => ({ to, side, takes_dots: false, x, y, width, height });
  const between = (chips.length > 1 ? chips : []).flatMap((chip) => [
    gap(chip.shape.at, "before", { ...chip, width: chip.width / 2 }),
    gap(chip.shape.at, "after", { ...chip, x: chip.x + chip.width / 2, width: chip.width / 2 }),
  ]);
  return [
    gap(plane.at, "before", { x, y: Math.min(chips[0].y, y) - GAP, width, height: GAP }),
    ...between,
    { to: plane.at, side: "inside", takes_dots: true, plane: box, x, y, width, height },
    ...(plane === pile.planes.at(-1)
      ? [gap(plane.at, "after", { x, y: y + height, width, height: X_AXIS })]
      : []),
  ];
}
