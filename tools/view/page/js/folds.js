// Which statements are left out of the picture. Those with little of the work are, where there are several.

import { byId, control, counted, percent } from "./dom.js";
import { announce, on, region, state } from "./state.js";

/** Of the heaviest statement's share. */
const MINOR = 0.15;
const FEWEST_FOLDED = 3;

/**
 * What the user has asked for in a region: for all minor statements, and for some by name.
 * @typedef {{minor?: boolean, named: Map<string, boolean>}} Wish
 * @type {Map<string, Wish>}
 */
const wishes = new Map();

/** @returns {Wish} */
function wish() {
  const own = wishes.get(region().title) ?? { named: new Map() };
  wishes.set(region().title, own);
  return own;
}

/** @param {Scene} scene */
export function heaviest({ statements }) {
  const shares = statements.map((it) => it.share);
  return shares.indexOf(Math.max(...shares));
}

/** @param {Scene} scene */
export function minor(scene) {
  const least = region().lesson ? 0 : MINOR * scene.statements[heaviest(scene)]?.share;
  return [...scene.statements.keys()].filter((it) => scene.statements[it].share < least);
}

/** @param {Scene} scene */
function foldsMinor(scene) {
  const own = minor(scene);
  return wish().minor ?? (own.length >= FEWEST_FOLDED || own.some((it) => scene.statements[it].share === 0));
}

/** What a script breaks is never hidden. @param {Scene} scene */
export function folded(scene) {
  const { arrows, instances } = scene.picture;
  const ends = arrows.flatMap((it) => (it.is_broken ? [it.source, it.target] : []));
  const [harmed, usual] = [
    new Set(ends.map((it) => instances[it][0])),
    foldsMinor(scene) ? minor(scene) : [],
  ];
  const isFolded = (/** @type {number} */ it) =>
    wish().named.get(scene.statements[it].name) ?? usual.includes(it);
  const found = [...scene.statements.keys()].filter((it) => isFolded(it) && !harmed.has(it));
  return new Set(found.length < scene.statements.length ? found : []);
}

/** @param {Scene} scene @param {number} statement */
export function toggleFold(scene, statement) {
  wish().named.set(scene.statements[statement].name, !folded(scene).has(statement));
  announce("folds");
}

/** @param {Scene} scene @param {number[]} statements */
export function unfold(scene, statements) {
  for (const statement of statements) wish().named.set(scene.statements[statement].name, false);
  announce("folds");
}

/** The nests without the folded statements. Neighbours that have no others become one, without piles. @param {Scene} scene @returns {ShownNest[]} */
export function unfoldedNests(scene) {
  const hidden = folded(scene);
  const plane = (/** @type {Plane} */ it) => ({
    ...it,
    shapes: it.shapes.filter((it) => !hidden.has(it.statement)),
  });
  const pile = (/** @type {Pile} */ it) => ({
    ...it,
    planes: it.planes.map(plane).filter((it) => it.shapes.length),
  });
  /** @type {ShownNest[]} */
  const nests = [];
  for (const { at, piles } of scene.picture.nests) {
    const all = piles.flatMap((it) => it.planes).flatMap((it) => it.shapes.map((it) => it.statement));
    const own = {
      at,
      last: at,
      piles: piles.map(pile).filter((it) => it.planes.length),
      folded: [...new Set(all)].filter((it) => hidden.has(it)),
    };
    const earlier = nests.at(-1);
    if (earlier?.piles.length === 0 && own.piles.length === 0)
      Object.assign(earlier, { last: at, folded: [...earlier.folded, ...own.folded] });
    else nests.push(own);
  }
  return nests;
}

on(["scene", "folds"], () => {
  const { scene } = state;
  if (!scene) return;
  const [own, hidden] = [minor(scene), folded(scene)];
  const share = own.reduce((sum, it) => sum + scene.statements[it].share, 0);
  const isMixed = hidden.size > 0 && `${[...hidden]}` !== `${own}`;
  byId("folding").hidden = own.length + hidden.size === 0;
  byId("folding").title =
    `${own.map((it) => scene.statements[it].name).join(", ")}: ${percent(share)} of the work`;
  byId("fold-words").textContent = `Fold ${counted(own.length, "minor statement")}`;
  Object.assign(control("fold"), { checked: hidden.size > 0, indeterminate: isMixed });
});
byId("fold").addEventListener("change", () => {
  Object.assign(wish(), { minor: control("fold").checked, named: new Map() });
  announce("folds");
});
