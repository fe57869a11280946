// The answers of the server; docs/viewer.md says what they mean.

type Point = [number, number];
type Position = number[];
type Tab = "picture" | "accesses" | "mural" | "speed";
type Use = "picture" | "mural" | "time";

interface Subject {
  name: string;
  source: string;
  regions: Region[];
  omissions: string[];
  script: string;
  file: string | null;
  /** The text of that file, if it exists. */
  base: string | null;
  can_time: boolean;
  /** Counts the changes of the regions. */
  revision: number;
  is_reading: boolean;
  /** Why the regions are older than the source. */
  source_error: string | null;
  /** Why the script or the profile cannot be read, or the files cannot be watched. */
  file_errors: string[];
}

interface Region {
  title: string;
  /** It changes with the loops. */
  digest: string;
  /** Of the profile's run, from 0 to 1. */
  share: number | null;
  /** The file of its loops, if that is not the source. */
  included: { name: string; text: string } | null;
  line: number | null;
  has_threads: boolean;
  parameters: string[];
  lines: (number | null)[];
  loops: string;
  lesson: { title: string; task: string; hint: string; solution: string } | null;
  sizes: Record<Use, number[]>;
}

interface Diagnostic {
  line: number;
  is_warning: boolean;
  message: string;
  notes: string[];
  /** The one whose directives have led to it. */
  region: number | null;
}

interface Reading {
  diagnostics: Diagnostic[];
  /** The first and the last line of the region's block. */
  block: Point | null;
  /** The script with the fingerprint that the loops have now, if it has another. */
  renewed: string | null;
}

interface Statement {
  name: string;
  text: string;
  iterators: string[];
  line: number | null;
  /** Of the work, from 0 to 1. */
  share: number;
  /** Its first and last line, if it holds loops of its own. */
  extent: Point | null;
}

interface Loop {
  name: string;
  statements: number[];
}

interface Version {
  condition: string;
  last_step: number;
  applies: boolean;
}

interface Scene {
  picture: { nests: Nest[]; instances: [number, number, number[]][]; arrows: Arrow[] };
  remaining: string | null;
  violation: string | null;
  /** The loops with threads or lanes. */
  marked: (Loop & { at: Position; is_vector: boolean })[];
  statements: Statement[];
  arrays: string[];
  sizes: number[];
  span: number | null;
  notes: string[];
  loops: string;
  steps: { line: number; text: string; reason: string | null }[];
  versions: Version[];
}

interface Nest {
  at: Position;
  piles: Pile[];
}

interface Pile {
  axes: Point;
  axis: Axis | null;
  planes: Plane[];
}

interface Plane {
  at: Position;
  axis: Axis | null;
  shapes: Shape[];
}

interface Axis {
  at: Position;
  name: string;
  date: string;
  is_parallel: boolean;
  could_be_parallel: boolean;
  /** The loop that a click means: the axis's own, or one over its tiles. */
  threads_at: Position;
  threads_name: string;
  tiles: number[];
  notes: string[];
}

interface Shape {
  at: Position;
  name: string;
  statement: number;
  outline: Point[];
  dots: [Point, number[]][];
}

interface Arrow {
  source: number;
  target: number;
  kind: "flow" | "anti" | "output" | "reduction";
  array: number;
  is_broken: boolean;
}

type Side = "before" | "after" | "inside";

type Gesture = { at: Position; axes?: Point; literal?: boolean } & (
  | { kind: "shift"; by: Point }
  | { kind: "handle"; handle: Point; by: Point; reshape: boolean }
  | { kind: "move"; to: Position; side: Side }
  | { kind: "cut" | "tile"; points: Point[] }
  | { kind: "parallelize" }
);

interface Proposal {
  directives: string[];
  script?: string;
  refusal?: string;
  /** The directive that `directives` take the place of. */
  removed?: string;
  preview?: Preview;
}

interface Preview {
  violation: string | null;
  locality: number;
  shadows: { outline: Point[]; dots: Point[] }[];
  /** Instances, each with its new place. */
  moved: [number, Point][];
  /** Arrows, by number. */
  broken: number[];
}

interface Neighbours {
  cell: string;
  is_write: boolean;
  same: number[];
  previous: number[];
  next: number[];
}

interface AccessLines {
  access: string;
  is_write: boolean;
  sides: Point[];
  lines: Point[];
  cells: string[];
  row: "row" | "column";
}

interface Pattern {
  number: number;
  text: string;
  statements: number[];
  arrays: string[];
  occurrences: number;
  accesses: number;
  misses: number;
}

interface Drawing {
  sizes: number[];
  notes: string[];
  bands: [string, number, number][];
  /** How many values of each loop are traced, if not all, and about how many accesses all would make. */
  part: Point | null;
  sides: MuralSide[];
}

interface MuralSide {
  accesses: number;
  misses: number;
  /** The same two for each statement. */
  statements: Point[];
  patterns: Pattern[];
  pixels: string;
}

interface Reference {
  number: number;
  statement: number;
  iterators: number[];
  cell: string;
  is_write: boolean;
  misses: boolean;
}

interface Timing {
  original_seconds: number;
  scripted_seconds: number;
  threads: number;
  runs_new_loops: boolean;
  directives: string[];
  difference: string | null;
  notes: string[];
}

interface Answers {
  open: Subject;
  changes: { count: number };
  picture: Reading & { scene?: Scene };
  gesture: Proposal;
  neighbours: Neighbours[];
  accesses: AccessLines[];
  mural: Drawing;
  reference: Reference | null;
  enclose: { script: string; line: number } | null;
  restore: { script: string };
  automatic: { script: string };
  time: Timing;
  save: { changed_on_disk: boolean; error: string | null; warning: string | null };
  build: { error: string | null };
}

// What the page makes of them.

interface Focus {
  revision: number;
  region: number;
  script: string;
  step: number | null;
  span: number | null;
  sizes: number[];
  work_sizes: number[];
}

/** The version of a script to show: the one that runs at the sizes of a timing, or the one with this line. */
type Aim = "running" | number | null;

/** A timing, and what it was of. */
interface Measurement {
  title: string;
  digest: string;
  script: string;
  step: number | null;
  what: string;
  sizes: string;
  clock: string;
  timing: Timing;
}

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** From an iteration to a pixel. `pitch` is negative upwards. */
interface Scale {
  least: number;
  most: number;
  start: number;
  pitch: number;
}

interface PlaneBox extends Box {
  plane: Plane;
  pile: Pile;
  scales: [Scale, Scale];
  /** One for each shape, or none. */
  chips: Chip[];
}

interface Chip extends Box {
  shape: Shape;
  /** What the first line starts with. */
  head: string;
  lines: string[];
}

interface PileBox extends Box {
  pile: Pile;
  planes: PlaneBox[];
}

/** It stands for the nests from `at` to `last`. */
interface ShownNest extends Nest {
  last: Position;
  folded: number[];
}

interface NestBox extends Box {
  nest: ShownNest;
  piles: PileBox[];
}

interface Layout {
  width: number;
  height: number;
  pitch: number;
  nests: NestBox[];
}

/** A shape as it is drawn. */
interface Figure {
  shape: Shape;
  box: PlaneBox;
  place(point: Point): Point;
}

interface Dot {
  figure: Figure;
  point: Point;
  pixel: Point;
  instances: number[];
  element: SVGElement;
}

interface Segment {
  from: Dot;
  to: Dot;
  arrow: Arrow;
}

/** Where a statement or a loop can be dropped. */
interface Target extends Box {
  to: Position;
  side: Side;
  kind: "slot" | "card" | "plane" | "label" | "gap";
}

/** What can be dragged. */
type Grip =
  | { kind: "dots"; figure: Figure }
  | { kind: "handle"; figure: Figure; handle: Point }
  | { kind: "label"; at: Position; text: string; figure?: Figure };

interface Modifiers {
  shiftKey: boolean;
  ctrlKey: boolean;
  metaKey: boolean;
  altKey: boolean;
}
