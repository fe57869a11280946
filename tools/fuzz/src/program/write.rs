//! What writing a program is in either language: lines, scopes, and the ranges that size its arrays.

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;

use itertools::Itertools;
use kiln_harness::Element;

use super::{Access, Affine, DIVISORS, Guard, Handle, Layout, Loop, Program, Unknown, Value};

/// The largest value of the sizes `n` and `m` in a small program.
const SMALL_SIZE: i64 = 37;
/// A large program takes the first of these sizes at which its arrays have no more than so many bytes. The first is
/// for those in which a buffer for every pair of iterations would stand out.
const LARGE_SIZES: [(i64, usize); 4] = [(2500, 1 << 20), (700, 24 << 20), (300, 24 << 20), (100, usize::MAX)];

/// The least and the greatest value.
pub type Range = (i64, i64);

/// A function, and the arrays that it needs for all sizes up to `max_size`.
pub struct Listing {
    pub name: String,
    pub text: String,
    pub arrays: Vec<Operand>,
    pub max_size: i64,
    /// What its own allocations may take of the stack.
    pub stack_bytes: usize,
}

#[derive(Clone)]
pub struct Operand {
    pub element: Element,
    pub layout: Layout,
    pub shape: Vec<i64>,
    /// The symbol of an array that is no argument.
    pub global: Option<String>,
    /// Whether the program counts on every cell being a safe divisor.
    pub holds_divisors: bool,
}

impl Operand {
    pub fn bytes(&self) -> usize {
        self.shape.iter().product::<i64>() as usize * self.element.bytes()
    }
}

pub trait Language {
    fn size(name: &str) -> String;
    /// An expression divided by a positive number, as [`Affine::division`] names it.
    fn divided(sum: &str, division: &str, by: i64) -> String;
}

pub struct Writer<'a, L> {
    pub(super) program: &'a Program,
    pub(super) name: &'a str,
    /// The greatest `n` and `m`.
    sizes: [i64; 2],
    /// How often lines may run, all together.
    pub(super) work: i64,
    pub(super) stack_bytes: usize,
    /// By argument and dimension.
    subscripts: BTreeMap<(usize, usize), Range>,
    /// The other names of arrays that are in use.
    pub(super) handles: BTreeSet<(usize, Handle)>,
    pub(super) text: String,
    /// What must stand before the function.
    pub(super) helpers: BTreeSet<String>,
    pub(super) indent: usize,
    names: usize,
    /// How each is spelled in an expression.
    pub(super) iterators: Vec<(String, Range)>,
    pub(super) scratch: Vec<Scratch>,
    pub(super) variables: Vec<(String, Element)>,
    language: PhantomData<L>,
}

#[derive(Clone)]
pub struct Scratch {
    pub name: String,
    pub element: Element,
    pub length: Option<i64>,
}

/// The bounds of a loop, each with its range.
pub struct Bounds {
    pub lower: Vec<(String, Range)>,
    pub upper: Vec<(String, Range)>,
    /// Of the iterator.
    pub range: Range,
}

impl Bounds {
    /// Whether all are so small that an argument near the limit of a type can be added to them.
    pub fn are_modest(&self) -> bool {
        self.lower.iter().chain(&self.upper).all(|(_, range)| range.0 >= -200 && range.1 <= 200)
    }
}

impl<'a, L: Language> Writer<'a, L> {
    /// The first pass finds the range of each subscript, which the second needs for offsets and shapes.
    pub(super) fn twice(program: &'a Program, name: &'a str, body: impl Fn(&mut Self)) -> Self {
        let pass = |size, subscripts| {
            let mut writer = Self { subscripts, ..Self::new(program, name, [size; 2]) };
            body(&mut writer);
            writer
        };
        let sizes: &[_] = if program.is_large { &LARGE_SIZES } else { &[(SMALL_SIZE, usize::MAX)] };
        let first = sizes.iter().find_map(|&(size, room)| {
            let first = pass(size, BTreeMap::new());
            let bytes: usize = (0..program.arrays.len()).map(|array| first.operand(array).bytes()).sum();
            (bytes <= room).then_some(first)
        });
        let first = first.expect("the last size has no limit");
        pass(first.sizes[0], first.subscripts)
    }

    pub(super) fn new(program: &'a Program, name: &'a str, sizes: [i64; 2]) -> Self {
        let (subscripts, handles, text, helpers, iterators, scratch, variables, language) =
            Default::default();
        Self {
            program,
            name,
            sizes,
            work: 0,
            stack_bytes: 0,
            subscripts,
            handles,
            text,
            helpers,
            indent: 1,
            names: 0,
            iterators,
            scratch,
            variables,
            language,
        }
    }

    pub(super) fn listing(&self, text: String) -> Listing {
        let arrays = (0..self.program.arrays.len()).map(|array| self.operand(array)).collect();
        let (name, text) = (self.name.to_owned(), self.helpers.iter().join("") + &text);
        Listing { name, text, arrays, max_size: self.sizes[0], stack_bytes: self.stack_bytes }
    }

    pub(super) fn operand(&self, number: usize) -> Operand {
        let array = self.program.arrays[number];
        let (layout, rank) = match array.layout {
            Layout::Flat(_) if array.rank == 2 => (array.layout, 1),
            _ if array.is_global || array.rank == 0 => (Layout::Static, array.rank),
            Layout::Flat(_) => (Layout::Static, array.rank),
            layout => (layout, array.rank),
        };
        let extent = |dimension| {
            self.subscripts.get(&(self.sized_as(number), dimension)).map_or(1, |it| it.1 - it.0 + 1)
        };
        let global = array.is_global.then(|| format!("{}_A{number}", self.name));
        let holds_divisors = number + 1 == self.program.arrays.len();
        Operand {
            element: array.element,
            layout,
            shape: (0..rank).map(extent).collect(),
            global,
            holds_divisors,
        }
    }

    /// Whether the first two arrays may trade places.
    pub(super) fn has_twins(&self) -> bool {
        matches!(self.program.arrays[..], [first, second, _, ..] if first == second && !first.is_global && !first.has_table)
    }

    fn sized_as(&self, array: usize) -> usize {
        if array == 1 && self.has_twins() { 0 } else { array }
    }

    /// For the body of a [`Repeat`](super::Repeat), whose counter and carried value these are.
    pub(super) fn repeated(
        &mut self,
        closing: &str,
        variables: [(String, Element); 2],
        inside: impl FnOnce(&mut Self),
    ) {
        let before = (self.work, self.stack_bytes);
        self.region(closing, |writer| {
            writer.variables.extend(variables);
            inside(writer)
        });
        self.work += 7 * (self.work - before.0);
        self.stack_bytes += 7 * (self.stack_bytes - before.1);
    }

    /// How often the current line may run.
    pub(super) fn times(&self) -> i64 {
        self.iterators.iter().map(|(_, (low, high))| high - low + 1).product()
    }

    pub(super) fn line(&mut self, line: &str) {
        self.work += self.times();
        self.text += &format!("{}{line}\n", "  ".repeat(self.indent));
    }

    pub(super) fn fresh_number(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    /// Writes the inside of a region, and then the line that closes it.
    pub(super) fn region(&mut self, closing: &str, inside: impl FnOnce(&mut Self)) {
        let variables = self.variables.len();
        self.indent += 1;
        inside(self);
        self.indent -= 1;
        self.variables.truncate(variables);
        self.line(closing);
    }

    pub(super) fn variable(&self, back: usize) -> Option<(String, Element)> {
        self.variables.iter().rev().cycle().nth(back).cloned()
    }

    pub(super) fn bounds(&self, nest: &Loop, truncates: bool) -> Bounds {
        let [lower, upper] =
            [&nest.lower, &nest.upper].map(|it| it.iter().map(|it| self.affine(it, truncates)).collect_vec());
        let least = lower.iter().map(|(_, range)| range.0).fold(i64::MIN, i64::max);
        let greatest = upper.iter().map(|(_, range)| range.1 - 1).fold(i64::MAX, i64::min).max(least);
        Bounds { lower, upper, range: (least, greatest) }
    }

    /// The expression as a subscript would spell it, and its range.
    pub(super) fn affine(&self, affine: &Affine, truncates: bool) -> (String, Range) {
        let (mut terms, mut least, mut greatest) = (vec![], affine.constant, affine.constant);
        for &(factor, unknown) in &affine.terms {
            let (name, (low, high)) = match unknown {
                Unknown::Size(name) => (L::size(name), (0, self.sizes[usize::from(name == "m")])),
                Unknown::Iterator(outwards) => match self.iterators.iter().rev().cycle().nth(outwards) {
                    Some(iterator) => iterator.clone(),
                    None => continue,
                },
            };
            terms.push(if factor == 1 { name } else { format!("{factor} * {name}") });
            least += (factor * low).min(factor * high);
            greatest += (factor * low).max(factor * high);
        }
        if affine.constant != 0 || terms.is_empty() {
            terms.push(affine.constant.to_string());
        }
        let sum = terms.join(" + ");
        let Some((division, by)) = affine.division else { return (sum, (least, greatest)) };
        let range = match division {
            "mod" => (if truncates && least < 0 { 1 - by } else { 0 }, by - 1),
            _ => (least.div_euclid(by), greatest.div_euclid(by) + 1 + i64::from(truncates)),
        };
        (L::divided(&sum, division, by), range)
    }

    /// The number of the array that an access names, or else its scratch array.
    pub(super) fn target(&self, access: &Access) -> Result<usize, Scratch> {
        let last = self.program.arrays.len() - 1;
        if access.array == DIVISORS {
            return Ok(last);
        }
        let inwards = access.array % (self.scratch.len() + last);
        inwards
            .checked_sub(self.scratch.len())
            .ok_or_else(|| self.scratch[self.scratch.len() - 1 - inwards].clone())
    }

    /// The guard that an operation really gets.
    pub(super) fn guard(&self, drawn: Guard, divisor: &Value, element: Element) -> Guard {
        let is_safe = matches!(divisor, Value::Load(cell) if cell.array == DIVISORS)
            && self.program.arrays.last().is_some_and(|array| array.element == element);
        match drawn {
            _ if is_safe => Guard::Absent,
            Guard::Absent if !element.is_float() => Guard::Branch,
            _ => drawn,
        }
    }

    /// The handle that an access can really use.
    pub(super) fn handle(&mut self, array: usize, access: &Access) -> Handle {
        let is_scalar = self.program.arrays[array].rank == 0;
        let handle =
            if is_scalar && access.handle == Handle::Shifted { Handle::Alias } else { access.handle };
        self.handles.insert((array, handle));
        handle
    }

    /// Makes room for the subscripts, and for `lanes` cells from the last one on. `spell` writes each, and gives its
    /// range. Returns each with the offset that keeps it from being negative.
    pub(super) fn subscripts(
        &mut self,
        array: usize,
        access: &Access,
        lanes: i64,
        mut spell: impl FnMut(&mut Self, &Affine) -> (String, Range),
    ) -> Vec<(String, i64)> {
        let used = &access.subscripts[2 - self.program.arrays[array].rank..];
        let mut spelled = used.iter().map(|affine| spell(self, affine)).collect_vec();
        if let (Layout::Flat(pitch), [(row, rows), (column, columns)]) =
            (self.operand(array).layout, &spelled[..])
        {
            let (first, last) = (rows.0 * pitch, rows.1 * pitch);
            let range = (first.min(last) + columns.0, first.max(last) + columns.1);
            spelled = vec![(format!("({row}) * {pitch} + {column}"), range)];
        }
        let count = spelled.len();
        let place = |(dimension, (text, (least, greatest))): (usize, (String, Range))| {
            let shift = i64::from(dimension == 0 && access.handle == Handle::Shifted);
            let beyond = shift + if dimension + 1 == count { lanes - 1 } else { 0 };
            // The first cells are always there, for indirect subscripts.
            let range = self.subscripts.entry((self.sized_as(array), dimension)).or_insert((0, 11));
            *range = (range.0.min(least), range.1.max(greatest + beyond));
            (text, -range.0)
        };
        spelled.into_iter().enumerate().map(place).collect()
    }
}

pub fn plus((text, offset): &(String, i64)) -> String {
    if *offset == 0 { text.clone() } else { format!("{text} + {offset}") }
}

pub fn handle_name(array: usize, handle: Handle) -> String {
    format!("{}{array}", ["A", "alias", "shifted"][handle as usize])
}
