// Where nests, piles and planes go. The spacing of the dots is the widest at which all fit.

const PITCHES = [56, 48, 42, 36, 32, 28, 25, 22, 20, 18, 16, 14];
/** A longer axis is drawn tighter. */
const MOST_STEPS = 48;
export const SLOT = 26;
export const CHIP = 20;
export const LETTER = 6.7;
const [TITLE, PAD, Y_AXIS, X_AXIS, X_NAME] = [24, 10, 30, 24, 34];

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

/** @param {Plane} plane @param {Box} row @param {Scene | null} described */
function chips(plane, row, described) {
  let [x, y] = [row.x, row.y];
  return plane.shapes.map((shape) => {
    const room = Math.floor((row.width / plane.shapes.length - 18) / LETTER);
    const whole = described ? `${shape.name} ${described.statements[shape.statement].text}` : shape.name;
    const cut = room < shape.name.length + 6 ? shape.name : `${whole.slice(0, room - 1)}…`;
    const label = whole.length <= room ? whole : cut;
    const width = label.length * LETTER + 12;
    if (x > row.x && x + width > row.x + row.width) [x, y] = [row.x, y + CHIP + 2];
    x += width + 4;
    return { shape, label, x: x - width - 4, y, width, height: CHIP };
  });
}

/** @param {Pile} pile @param {Point} corner @param {number} pitch @param {Scene} scene @returns {PileBox} */
function placePile(pile, [left, top], pitch, scene) {
  const most = Math.max(...pile.planes.map((plane) => plane.shapes.length));
  const margin = Math.max(pitch * 0.55, 17) + (stagger(pitch, most) * (most - 1)) / 2;
  const shapes = pile.planes.flatMap((plane) => plane.shapes);
  const across = scale(shapes, 0, pitch);
  const x = left + (pile.planes.some((plane) => plane.axis) ? Y_AXIS : 4);
  const width = Math.max(length(across) + 2 * margin, 70);
  across.start = x + (width - length(across)) / 2;
  let y = top;
  const planes = pile.planes.map((plane) => {
    const row = { x: x + (plane.axis ? 8 : 0), y, width: width + X_NAME - 8, height: CHIP };
    const labels = chips(plane, row, pile.axes[1] === 1 ? scene : null);
    const up = scale(plane.shapes, 1, pitch);
    const height = plane.axis ? length(up) + 2 * margin : Math.max(pitch * 0.7, 22);
    y = (labels.at(-1)?.y ?? y) + CHIP + 3 + (plane.axis?.notes.length ? 14 : 0);
    Object.assign(up, { start: y + (height + length(up)) / 2, pitch: -up.pitch });
    /** @type {PlaneBox} */
    const box = { plane, pile, x, y, width, height, scales: [across, up], chips: labels };
    y += height + 8;
    return box;
  });
  const below = (pile.axis ? X_AXIS : 0) + 13 * (pile.axis?.notes.length ?? 0);
  return { pile, planes, x: left, y: top, width: x + width + X_NAME - left, height: y - 8 + below - top };
}

/**
 * The piles stand side by side, and wrap if `room` is too narrow.
 * @param {Nest} nest @param {Point} corner @param {number} room @param {number} pitch @param {Scene} scene
 * @returns {NestBox}
 */
function placeNest(nest, [x, y], room, pitch, scene) {
  /** @type {PileBox[]} */
  const piles = [];
  const bottom = () => Math.max(...piles.map((box) => box.y + box.height));
  for (const pile of nest.piles) {
    const last = piles.at(-1);
    let box = placePile(pile, last ? [last.x + last.width, last.y] : [x + PAD, y + TITLE], pitch, scene);
    if (last && box.x + box.width + PAD > x + room)
      box = placePile(pile, [x + PAD, bottom() + PAD], pitch, scene);
    piles.push(box);
  }
  const right = Math.max(...piles.map((box) => box.x + box.width));
  return { nest, piles, x, y, width: right + PAD / 2 - x, height: bottom() + PAD - y };
}

/** @param {Scene} scene @param {number} room @param {number} pitch @returns {Layout} */
function placeAll(scene, room, pitch) {
  /** @type {NestBox[]} */
  const nests = [];
  const bottom = () => Math.max(0, ...nests.map((box) => box.y + box.height));
  for (const nest of scene.picture.nests) {
    const last = nests.at(-1);
    const at = (/** @type {Point} */ corner) => placeNest(nest, corner, room - 2 * SLOT, pitch, scene);
    const box = at(last ? [last.x + last.width + SLOT, last.y] : [SLOT, PAD]);
    nests.push(last && box.x + box.width + SLOT > room ? at([SLOT, bottom() + PAD]) : box);
  }
  const width = Math.max(0, ...nests.map((box) => box.x + box.width)) + SLOT;
  return { nests, pitch, width, height: bottom() + PAD };
}

/** What cannot fit is scrolled, at a size that can be read. @param {Scene} scene @param {Point} room */
export function layOut(scene, [width, height]) {
  for (const pitch of PITCHES) {
    const layout = placeAll(scene, width, pitch);
    if (layout.width <= width && layout.height <= height) return layout;
  }
  return placeAll(scene, width - 16, PITCHES[PITCHES.length - 2]);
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
    gap(plane.at, "before", { x, y: chips[0].y - 8, width, height: chips.length > 1 ? 8 : CHIP + 8 }),
    ...between,
    { to: plane.at, side: "inside", takes_dots: true, plane: box, x, y, width, height },
    ...(plane === pile.planes.at(-1)
      ? [gap(plane.at, "after", { x, y: y + height, width, height: X_AXIS })]
      : []),
  ];
}
