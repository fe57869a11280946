// Where arrows are too many to read, those of a few dots stand for the rest. Every direction keeps one.

const MOST_SHORT = 64;
const MOST_LONG = 16;
const MOST_BROKEN = 16;
const MOST_ON_REQUEST = 2000;
/** Up to so many distances each count as a direction. Past that, only their signs do. */
const MOST_DISTANCES = 9;
/** How far apart the dots are that keep their short arrows. */
const SPACING = 3;

/** Along the loops that both ends share. @param {Segment} segment */
function distance({ from, to }) {
  const [a, b] = [from.figure.box, to.figure.box];
  return [a.pile === b.pile, a === b].map((isShared, index) =>
    isShared ? to.point[index] - from.point[index] : 0,
  );
}

/** @param {Segment} segment */
function isLong(segment) {
  return (
    segment.from.figure.box !== segment.to.figure.box || distance(segment).some((it) => Math.abs(it) > 1)
  );
}

/** @template T @param {T[]} things @param {(thing: T) => number} cost */
const cheapest = (things, cost) => things.reduce((best, it) => (cost(it) < cost(best) ? it : best));

/** @param {Segment[]} group Between the same two figures. @param {number} most @param {number} turn */
function thin(group, most, turn) {
  if (group.length <= most) return group;
  const isFew = new Set(group.map((it) => `${distance(it)}`)).size <= MOST_DISTANCES;
  const direction = (/** @type {Segment} */ it) => `${isFew ? distance(it) : distance(it).map(Math.sign)}`;
  const byDirection = (/** @type {Segment[]} */ some) => [...Map.groupBy(some, direction).values()];
  const size = (/** @type {Segment} */ it) => Math.hypot(...distance(it));

  const { x, y, width, height, scales } = group[0].to.figure.box;
  // Groups take turns at the middle and to either side of it, and so do not hide each other.
  const middle = x + width / 2 + (((turn + 1) % 3) - 1) * scales[0].pitch;
  const offCentre = (/** @type {Segment} */ { to: { pixel } }) =>
    Math.hypot(pixel[0] - middle, pixel[1] - y - height / 2);
  const arriving = [...Map.groupBy(group, (it) => it.to).values()];
  const centre = cheapest(arriving, (own) => offCentre(own[0]) - 1e4 * byDirection(own).length)[0].to;
  const isSample = (/** @type {Dot} */ dot) =>
    dot === centre ||
    (!isLong(group[0]) && dot.point.every((it, index) => (it - centre.point[index]) % SPACING === 0));

  const kept =
    group[0].arrow.is_broken || most === MOST_ON_REQUEST
      ? group.filter((_, index) => index % Math.ceil(group.length / most) === 0)
      : arriving
          .filter((own) => isSample(own[0].to))
          .flatMap(byDirection)
          .map((own) => cheapest(own, size));
  const shown = new Set(kept.map(direction));
  const missing = byDirection(group.filter((it) => !shown.has(direction(it))));
  return [...kept, ...missing.map((own) => cheapest(own, offCentre))];
}

/** @param {Segment[]} all @param {boolean} wantsAll */
export function thinned(all, wantsAll) {
  const name = (/** @type {Dot} */ { figure }) => `${figure.shape.at} ${figure.box.pile.axes}`;
  const long = all.filter(isLong).length <= MOST_LONG ? MOST_LONG : 1;
  const most = (/** @type {Segment} */ it) =>
    wantsAll
      ? MOST_ON_REQUEST
      : Math.max(isLong(it) ? long : MOST_SHORT, it.arrow.is_broken ? MOST_BROKEN : 0);
  const groups = Map.groupBy(
    all,
    (it) => `${name(it.from)};${name(it.to)};${it.arrow.is_broken};${isLong(it)}`,
  );
  return [...groups.values()].flatMap((group, turn) => thin(group, most(group[0]), turn));
}
