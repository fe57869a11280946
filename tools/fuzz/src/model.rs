//! Random models in MLIR: operators on whole buffers, with copies, views and local buffers between them.

use fastrand::Rng;
use itertools::{Itertools, izip};
use kiln_harness::Element;

use crate::program::{Layout, Listing, Operand};

/// In a shape, the size that is known only at run time. It is the first, and between 0 and [`LARGEST_BATCH`].
const BATCH: i64 = -1;
const LARGEST_BATCH: i64 = 3;
const ARGUMENTS: [[i64; 2]; 4] = [[16, 144], [16, 144], [48, 48], [1, 16]];
const SIZES: [i64; 8] = [1, 2, 3, 4, 6, 8, 12, 16];
/// Of one buffer, and of one nest.
const MOST_CELLS: i64 = 4000;
const MOST_INSTANCES: i64 = 40_000;

#[derive(Clone, Copy)]
pub struct Model {
    pub seed: u64,
    /// With fewer it has the same ones first.
    pub steps: usize,
}

#[derive(Clone)]
struct Memref {
    name: String,
    shape: Vec<i64>,
    strides: Vec<i64>,
    offset: Option<i64>,
    is_plain: bool,
    /// The allocation that it is a view of, if it is not an argument's.
    root: Option<String>,
}

struct Writer {
    random: Rng,
    lines: Vec<String>,
    memrefs: Vec<Memref>,
    /// For the allocations of the block at hand.
    releases: Vec<String>,
    count: usize,
}

fn cells(shape: &[i64]) -> i64 {
    shape.iter().map(|&it| if it == BATCH { LARGEST_BATCH } else { it }).product()
}

fn size(extent: i64) -> String {
    if extent == BATCH { "%batch".to_owned() } else { extent.to_string() }
}

impl Memref {
    fn plain(name: String, shape: Vec<i64>, root: Option<String>) -> Memref {
        let strides = (1..=shape.len()).map(|it| cells(&shape[it..])).collect();
        Memref { name, shape, strides, offset: Some(0), is_plain: true, root }
    }

    fn ty(&self) -> String {
        let sizes = self
            .shape
            .iter()
            .map(|&it| if it == BATCH { "?x".to_owned() } else { format!("{it}x") })
            .join("");
        let offset = self.offset.map_or("?".to_owned(), |it| it.to_string());
        let layout = if self.is_plain {
            String::new()
        } else {
            format!(", strided<{:?}, offset: {offset}>", self.strides)
        };
        format!("memref<{sizes}f32{layout}>")
    }

    fn at(&self, subscripts: &[String]) -> String {
        format!("{}[{}] : {}", self.name, subscripts.join(", "), self.ty())
    }
}

fn counters(count: usize) -> Vec<String> {
    (0..count).map(|it| format!("%i{it}")).collect()
}

impl Model {
    /// Its function takes what those of the other programs do.
    pub fn listing(self, name: &str) -> Listing {
        let arguments =
            ARGUMENTS.iter().enumerate().map(|(at, it)| Memref::plain(format!("%A{at}"), it.to_vec(), None));
        let (lines, releases, count) = Default::default();
        let mut writer = Writer {
            random: Rng::with_seed(self.seed),
            lines,
            memrefs: arguments.collect(),
            releases,
            count,
        };
        let arguments = writer.memrefs.iter().map(|it| format!(", {}: {}", it.name, it.ty())).join("");
        (0..self.steps).for_each(|_| writer.step(true));
        writer.hand_back();
        let text = format!(
            "func.func @{name}(%n: index, %m: index, %far: index{arguments}) attributes {{llvm.emit_c_interface}} {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%most = arith.constant {LARGEST_BATCH} : index
%capped = arith.minsi %n, %most : index
%batch = arith.maxsi %capped, %c0 : index
%holds = arith.cmpi sle, %batch, %most : index
%half = arith.constant 0.5 : f32
%zero = arith.constant 0.0 : f32
{}\nreturn\n}}\n",
            writer.lines.iter().chain(&writer.releases).join("\n")
        );
        let array = |shape: [i64; 2]| Operand {
            element: Element::F32,
            layout: Layout::Static,
            shape: shape.to_vec(),
            global: None,
            holds_divisors: false,
        };
        Listing {
            name: name.to_owned(),
            text,
            arrays: ARGUMENTS.map(array).into(),
            max_size: 16,
            stack_bytes: 0,
        }
    }
}

impl Writer {
    fn step(&mut self, may_repeat: bool) {
        let source = self.pick();
        match self.random.u8(..20) {
            0..=3 => self.map(&source),
            4..=6 => self.reduce(&source),
            7 | 8 => self.convolve(&source),
            9 | 10 => self.pad(&source),
            11 | 12 => _ = self.slice(&source, None),
            13..=15 => self.reshape(&source),
            16 => self.overwrite(&source),
            17 => self.lines.push("cf.assert %holds, \"it cannot fail\"".to_owned()),
            18 => self.scribble(&source),
            _ if may_repeat => self.repeat(),
            _ => {}
        }
    }

    /// Mostly one of the latest.
    fn pick(&mut self) -> Memref {
        let back = if self.random.u8(..4) == 0 {
            self.random.usize(..self.memrefs.len())
        } else {
            usize::from(self.random.u8(..4) == 0)
        };
        self.memrefs[self.memrefs.len() - 1 - back].clone()
    }

    fn define(&mut self, operation: &str) -> String {
        self.count += 1;
        self.lines.push(format!("%v{} = {operation}", self.count));
        format!("%v{}", self.count)
    }

    fn allocate(&mut self, shape: Vec<i64>) -> Memref {
        let (sizes, blank) =
            (if shape.contains(&BATCH) { "%batch" } else { "" }, Memref::plain(String::new(), shape, None));
        let name = self.define(&format!("memref.alloc({sizes}) : {}", blank.ty()));
        self.releases.push(format!("memref.dealloc {name} : {}", blank.ty()));
        Memref { name: name.clone(), root: Some(name), ..blank }
    }

    /// The loops come in any order.
    fn nest(&mut self, extents: &[i64], body: impl FnOnce(&mut Writer)) {
        let mut order = (0..extents.len()).collect_vec();
        if self.random.u8(..4) == 0 {
            self.random.shuffle(&mut order);
        }
        self.lines
            .extend(order.iter().map(|&it| format!("affine.for %i{it} = 0 to {} {{", size(extents[it]))));
        body(self);
        self.lines.push("}".repeat(extents.len()));
    }

    /// Any cell that is sure to be there in these loops.
    fn any_cell(&mut self, extents: &[i64]) -> String {
        let fits = |it: &Memref| !it.shape.contains(&BATCH) || extents.contains(&BATCH);
        let memref =
            Some(self.pick()).filter(fits).unwrap_or_else(|| self.memrefs[self.random.usize(..4)].clone());
        let mut free = (0..extents.len()).collect_vec();
        self.random.shuffle(&mut free);
        let subscript = |&length: &i64| {
            let is_shorter = |it: &usize| (1..length).contains(&extents[*it]);
            let found = free
                .iter()
                .position(|&it| extents[it] == length)
                .or_else(|| free.iter().position(is_shorter));
            match found.filter(|_| length == BATCH || self.random.u8(..6) > 0).map(|it| free.remove(it)) {
                Some(own) => format!("%i{own} + {}", self.random.i64(0..=length - extents[own])),
                None => self.random.i64(0..length).to_string(),
            }
        };
        memref.at(&memref.shape.iter().map(subscript).collect_vec())
    }

    /// Some arithmetic on `value` and other cells.
    fn mixed(&mut self, mut value: String, extents: &[i64]) -> String {
        for _ in 0..self.random.u8(..3) {
            let cell = self.any_cell(extents);
            let mut other = self.define(&format!("affine.load {cell}"));
            if self.random.u8(..4) == 0 {
                let name = ["math.tanh", "math.sqrt"][self.random.usize(..2)];
                other = self.define(&format!("math.absf {other} : f32"));
                other = self.define(&format!("{name} {other} : f32"));
            }
            let name = ["addf", "subf", "mulf"][self.random.usize(..3)];
            value = self.define(&format!("arith.{name} {value}, {other} : f32"));
        }
        value
    }

    fn fill(&mut self, target: &Memref) {
        self.nest(&target.shape, |writer| {
            let value = if writer.random.u8(..4) == 0 {
                writer.mixed("%half".to_owned(), &target.shape)
            } else {
                "%half".to_owned()
            };
            writer.lines.push(format!("affine.store {value}, {}", target.at(&counters(target.shape.len()))));
        });
    }

    fn map(&mut self, source: &Memref) {
        let (mut order, loops) = ((0..source.shape.len()).collect_vec(), counters(source.shape.len()));
        if self.random.bool() {
            self.random.shuffle(&mut order[usize::from(source.shape[0] == BATCH)..]);
        }
        let target = self.allocate(order.iter().map(|&it| source.shape[it]).collect());
        self.nest(&source.shape, |writer| {
            let value = writer.define(&format!("affine.load {}", source.at(&loops)));
            let value = writer.mixed(value, &source.shape);
            writer.lines.push(format!(
                "affine.store {value}, {}",
                target.at(&order.iter().map(|&it| loops[it].clone()).collect_vec())
            ));
        });
        self.memrefs.push(target);
    }

    fn overwrite(&mut self, target: &Memref) {
        let cell = target.at(&counters(target.shape.len()));
        self.nest(&target.shape, |writer| {
            let old = if writer.random.bool() { cell.clone() } else { writer.any_cell(&target.shape) };
            let value = writer.define(&format!("affine.load {old}"));
            let value = writer.mixed(value, &target.shape);
            writer.lines.push(format!("affine.store {value}, {cell}"));
        });
    }

    /// A nest with two stores, which is no operator.
    fn scribble(&mut self, target: &Memref) {
        self.nest(&target.shape, |writer| {
            for _ in 0..2 {
                let (cell, value) =
                    (writer.any_cell(&target.shape), writer.mixed("%half".to_owned(), &target.shape));
                writer.lines.push(format!("affine.store {value}, {cell}"));
            }
        });
    }

    /// `kept` are the loops that choose a cell of the result. `weights` is a cell too.
    fn accumulate(&mut self, extents: &[i64], kept: &[usize], operand: String, weights: Option<String>) {
        let shape = kept.iter().map(|&it| extents[it]).collect_vec();
        if cells(&shape) > MOST_CELLS || cells(extents) > MOST_INSTANCES {
            return;
        }
        let target = self.allocate(shape);
        self.fill(&target);
        let cell = target.at(&kept.iter().map(|it| format!("%i{it}")).collect_vec());
        self.nest(extents, |writer| {
            let value = writer.define(&format!("affine.load {operand}"));
            let term = match weights.map(|it| writer.define(&format!("affine.load {it}"))) {
                Some(weight) => writer.define(&format!("arith.mulf {value}, {weight} : f32")),
                None => writer.mixed(value, extents),
            };
            let old = writer.define(&format!("affine.load {cell}"));
            let new = writer.define(&format!("arith.addf {old}, {term} : f32"));
            writer.lines.push(format!("affine.store {new}, {cell}"));
        });
        self.memrefs.push(target);
    }

    fn reduce(&mut self, source: &Memref) {
        let rank = source.shape.len();
        let extents = [&source.shape[..], &[SIZES[self.random.usize(..SIZES.len())]]].concat();
        let dropped = self.random.usize(..rank);
        let kept = (0..=rank).filter(|&it| it != dropped).collect_vec();
        let is_product = extents[dropped] != BATCH && extents[dropped] <= 144 && self.random.bool();
        let weights = is_product.then(|| self.memrefs[1].at(&[format!("%i{rank}"), format!("%i{dropped}")]));
        self.accumulate(&extents, &kept, source.at(&counters(rank)), weights);
    }

    /// Along the last dimension, with channels in the first that has a fixed size.
    fn convolve(&mut self, source: &Memref) {
        let (rank, first) = (source.shape.len(), usize::from(source.shape[0] == BATCH));
        if rank < first + 2 || source.shape[rank - 1] < 3 || source.shape[first] > 16 {
            return;
        }
        let (stride, mut subscripts, mut kept) =
            (self.random.i64(1..=2), counters(rank), (0..rank).collect_vec());
        let mut extents =
            [&source.shape[..rank - 1], &[(source.shape[rank - 1] - 3) / stride + 1, 3]].concat();
        subscripts[rank - 1] = format!("%i{} * {stride} + %i{rank}", rank - 1);
        let mut weights = [format!("%i{first}"), format!("%i{rank}")];
        if self.random.bool() {
            extents.push([8, 12, 16][self.random.usize(..3)]);
            (kept[first], weights) =
                (rank + 1, [format!("%i{}", rank + 1), format!("%i{first} * 3 + %i{rank}")]);
        }
        self.accumulate(&extents, &kept, source.at(&subscripts), Some(self.memrefs[1].at(&weights)));
    }

    fn pad(&mut self, source: &Memref) {
        let shape = source
            .shape
            .iter()
            .map(|&it| if it == BATCH { it } else { it + self.random.i64(0..3) })
            .collect_vec();
        if cells(&shape) <= MOST_CELLS {
            let target = self.allocate(shape);
            self.fill(&target);
            let interior = self.slice(&target, Some(&source.shape));
            self.lines.push(format!(
                "memref.copy {}, {} : {} to {}",
                source.name,
                interior.name,
                source.ty(),
                interior.ty()
            ));
            self.memrefs.push(target);
        }
    }

    fn slice(&mut self, source: &Memref, sizes: Option<&[i64]>) -> Memref {
        let (mut view, mut lists) =
            (Memref { is_plain: false, ..source.clone() }, [(); 3].map(|()| Vec::new()));
        for (at, &length) in source.shape.iter().enumerate() {
            let own = match sizes {
                Some(sizes) => sizes[at],
                None if at == 0 && length >= LARGEST_BATCH && self.random.u8(..3) == 0 => BATCH,
                None if length == BATCH || self.random.bool() => length,
                None => self.random.i64(1..=length),
            };
            let step = if own > 0 && 2 * own <= length && self.random.u8(..4) == 0 { 2 } else { 1 };
            let room = if own == BATCH { 0 } else { length - 1 - (own - 1) * step };
            let start = self.random.i64(0..=room);
            let is_late = room >= LARGEST_BATCH && self.random.u8(..4) == 0;
            view.offset = view.offset.filter(|_| !is_late).map(|it| it + start * source.strides[at]);
            (view.shape[at], view.strides[at]) = (own, source.strides[at] * step);
            izip!(&mut lists, [if is_late { BATCH } else { start }, own, step])
                .for_each(|(list, it)| list.push(size(it)));
        }
        let lists = lists.iter().map(|it| format!("[{}]", it.join(", "))).join(" ");
        view.name =
            self.define(&format!("memref.subview {}{lists} : {} to {}", source.name, source.ty(), view.ty()));
        self.memrefs.extend(sizes.is_none().then(|| view.clone()));
        view
    }

    /// Joins two dimensions, or splits one.
    fn reshape(&mut self, source: &Memref) {
        let (rank, at) = (source.shape.len(), self.random.usize(..source.shape.len()));
        if !source.is_plain || source.shape[at] == BATCH {
            return;
        }
        let (mut shape, joins) = (source.shape.clone(), at + 1 < rank && (rank > 3 || self.random.bool()));
        let divisors = SIZES.into_iter().filter(|it| shape[at] % it == 0).collect_vec();
        let part = divisors[self.random.usize(..divisors.len())];
        match joins {
            true => _ = shape.splice(at..at + 2, [shape[at] * shape[at + 1]]),
            false => _ = shape.splice(at..=at, [shape[at] / part, part]),
        }
        let groups = (0..rank.min(shape.len()))
            .map(|it| (it + usize::from(it > at)..=it + usize::from(it >= at)).collect_vec());
        let (groups, view) = (groups.collect_vec(), Memref::plain(String::new(), shape, source.root.clone()));
        let operation = match joins {
            true => format!("memref.collapse_shape {} {groups:?}", source.name),
            false => format!(
                "memref.expand_shape {} {groups:?} output_shape [{}]",
                source.name,
                view.shape.iter().copied().map(size).join(", ")
            ),
        };
        let name = self.define(&format!("{operation} : {} into {}", source.ty(), view.ty()));
        self.memrefs.push(Memref { name, ..view });
    }

    fn repeat(&mut self) {
        let (known, outer) = (self.memrefs.len(), std::mem::take(&mut self.releases));
        self.lines.push(format!(
            "scf.for %time = %c0 to {} step %c1 {{",
            ["%c2", "%batch"][self.random.usize(..2)]
        ));
        (0..self.random.usize(1..5)).for_each(|_| self.step(false));
        self.hand_back();
        self.lines.extend(std::mem::replace(&mut self.releases, outer));
        self.lines.push("}".to_owned());
        self.memrefs.truncate(known);
    }

    /// Adds the last buffer, and maybe another, to the cells of an argument.
    fn hand_back(&mut self) {
        let last = self.memrefs.iter().rev().find(|it| it.root.is_some()).cloned();
        for source in last.into_iter().chain(self.random.bool().then(|| self.pick())) {
            let loops = counters(source.shape.len());
            let place =
                (0..loops.len()).map(|it| format!("%i{it} * {}", cells(&source.shape[it + 1..]))).join(" + ");
            let length = cells(&ARGUMENTS[2]);
            let ty = Memref::plain(String::new(), vec![length], None).ty();
            let flat = self
                .define(&format!("memref.collapse_shape %A2 [[0, 1]] : {} into {ty}", self.memrefs[2].ty()));
            let cell = format!(
                "{flat}[{}] : {ty}",
                if cells(&source.shape) > length { format!("({place}) mod {length}") } else { place }
            );
            self.nest(&source.shape, |writer| {
                let [new, old] =
                    [source.at(&loops), cell.clone()].map(|it| writer.define(&format!("affine.load {it}")));
                let sum = writer.define(&format!("arith.addf {old}, {new} : f32"));
                writer.lines.push(format!("affine.store {sum}, {cell}"));
            });
        }
    }
}
