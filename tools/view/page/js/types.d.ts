// The answers of the server; docs/viewer.md says what they mean.

type Point = [number, number];
type Position = number[];
type Tab = "picture" | "accesses" | "mural" | "speed";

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
}

interface Region {
  title: string;
  parameters: string[];
  lines: (number | null)[];
  loops: string;
  lesson: { title: string; task: string; hint: string; solution: string } | null;
  sizes: Record<"picture" | "mural" | "time", number[]>;
}

interface Diagnostic {
  line: number;
  is_warning: boolean;
  message: string;
  notes: string[];
}

interface Scene {
  picture: { nests: Nest[]; instances: [number, number, number[]][]; arrows: Arrow[] };
  remaining: string | null;
  violation: string | null;
  statements: { name: string; text: string; iterators: string[] }[];
  arrays: string[];
  sizes: number[];
  span: number | null;
  notes: string[];
  loops: string;
  steps: { line: number; text: string; reason: string | null }[];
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
  preview?: { violation: string | null; locality: number; shadows: { outline: Point[]; dots: Point[] }[] };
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
  sides: { accesses: number; misses: number; patterns: Pattern[]; pixels: string }[];
}

interface Timing {
  original_seconds: number;
  scripted_seconds: number;
  threads: number;
  difference: string | null;
  notes: string[];
}

interface Answers {
  open: Subject;
  picture: { diagnostics: Diagnostic[]; scene?: Scene };
  gesture: Proposal;
  neighbours: Neighbours[];
  accesses: AccessLines[];
  mural: Drawing;
  automatic: { script: string };
  time: Timing;
  save: { changed_on_disk: boolean; error: string | null };
}

// What the page makes of them.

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
  chips: (Box & { shape: Shape; label: string })[];
}

interface PileBox extends Box {
  pile: Pile;
  planes: PlaneBox[];
}

interface NestBox extends Box {
  nest: Nest;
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

/** Where a statement or a loop can be dropped. */
interface Target extends Box {
  to: Position;
  side: Side;
  /** Whether a drag of dots may end here too. */
  takes_dots: boolean;
  plane?: PlaneBox;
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
