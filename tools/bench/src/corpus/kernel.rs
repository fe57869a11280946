//! The kernel of a seed: a template, with a layout, perhaps one more loop, and sizes.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};
use fastrand::Rng;
use itertools::Itertools;
use kiln_harness::repository;

use super::template::{Array, Size, Template};

/// Prices are fitted on seeds below this one, and those never get a template of `held-out`.
pub const FIRST_HELD_OUT: u64 = 100_000;
/// The powers of two between which a call's work is capped, and the most cells of an array.
const WORK: [f64; 2] = [17.0, 26.5];
const MOST_CELLS: f64 = 8e6;

const PRELUDE: &str = "\
#include <math.h>
#include <stdint.h>
#define FOR(i, first, end) for (I i = (first); i < (end); i++)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ABS(a) ((a) < 0 ? -(a) : (a))
#define CLAMP(a, last) MIN(MAX(a, 0), last)
";

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Flat,
    /// Rows are longer than their cells.
    Padded,
    /// As `a[n][m]`.
    Nested,
}

pub struct Kernel {
    pub seed: u64,
    pub family: String,
    pub template: Template,
    /// One for each of the template's.
    pub sizes: Vec<i64>,
    /// It has `run(sizes, arrays)`, and `describe(sizes, cells)`, which gives each array's length.
    pub source: String,
}

impl Kernel {
    pub fn of(seed: u64) -> Result<Kernel> {
        let mut paths = Vec::new();
        for folder in ["fitted", "held-out"].into_iter().take(1 + usize::from(seed >= FIRST_HELD_OUT)) {
            let entries = fs::read_dir(repository().join("tools/bench/corpus").join(folder))?;
            paths.extend(entries.map_ok(|it| it.path()).collect::<Result<Vec<_>, _>>()?.into_iter().sorted());
        }
        let (path, mut random) = (&paths[seed as usize % paths.len()], Rng::with_seed(seed));
        let mut template = Template::read(&fs::read_to_string(path)?, &mut random)
            .with_context(|| path.display().to_string())?;
        let (all_constant, layout) = (
            random.u8(..8) == 0,
            [Layout::Flat, Layout::Flat, Layout::Padded, Layout::Nested][random.usize(..4)],
        );
        template.sizes.iter_mut().for_each(|it| it.is_constant |= all_constant || random.u8(..10) == 0);
        let batched = add_loop(&mut template, &mut random);
        if layout == Layout::Padded {
            template.sizes.push(Size { name: "pad".to_owned(), range: 1..=9, is_constant: all_constant });
        }
        let family = path.file_stem().unwrap_or_default().display().to_string();
        let mut kernel = Kernel { seed, family, template, sizes: Vec::new(), source: String::new() };
        kernel.sizes = kernel.draw_sizes(&mut random);
        kernel.source = kernel.write(layout, &batched, &mut random)?;
        Ok(kernel)
    }

    /// Its constants stay, once it has any.
    pub fn draw_sizes(&self, random: &mut Rng) -> Vec<i64> {
        let (all, common) = (&self.template.sizes, random.bool().then(|| random.f64().sqrt()));
        let fixed = |number: usize| self.sizes.get(number).copied().filter(|_| all[number].is_constant);
        let draw = |(number, size): (usize, &Size)| {
            let [least, most] = [size.range.start(), size.range.end()].map(|&it| it as f64);
            let place =
                common.filter(|_| random.u8(..5) > 0).unwrap_or(random.f64()) * (0.95 + 0.05 * random.f64());
            let value = (least * ((most + 1.0) / least).powf(place)) as i64;
            // Programs like round sizes.
            fixed(number).unwrap_or(if value > 32 && random.u8(..4) == 0 { value / 16 * 16 } else { value })
        };
        let mut sizes = all.iter().enumerate().map(draw).collect_vec();
        let most_work = (WORK[0] + (WORK[1] - WORK[0]) * random.f64().sqrt()).exp2();
        loop {
            let value = |word: &str| {
                word.parse().unwrap_or_else(|_| {
                    all.iter().position(|it| it.name == word).map_or(1.0, |it| sizes[it] as f64)
                })
            };
            let length = |text: &String| {
                text.split('+').map(|it| it.split('*').map(value).product::<f64>()).sum::<f64>()
            };
            let cells = self
                .template
                .arrays
                .iter()
                .map(|it| it.dimensions.iter().map(length).product())
                .fold(0.0, f64::max);
            let can_shrink = |&it: &usize| fixed(it).is_none() && sizes[it] > *all[it].range.start();
            let largest = (0..all.len()).filter(can_shrink).max_by_key(|&it| sizes[it] * random.i64(1..=4));
            match largest.filter(|_| {
                cells > MOST_CELLS || self.template.work.iter().map(length).product::<f64>() > most_work
            }) {
                Some(it) => sizes[it] = (sizes[it] * 3 / 4).max(*all[it].range.start()),
                None => return sizes,
            }
        }
    }

    /// The C type of an array's cells.
    pub fn element<'a>(&'a self, array: &'a Array) -> &'a str {
        match (array.element.as_str(), self.template.element.as_str()) {
            ("W", "uint8_t" | "int16_t") => "int",
            ("T" | "W", element) | (element, _) => element,
        }
    }

    pub fn describe(&self) -> String {
        let sizes =
            self.template.sizes.iter().zip(&self.sizes).map(|(size, value)| format!("{}={value}", size.name));
        format!("{} {} {}", self.family, self.template.element, sizes.format(" "))
    }

    fn write(&self, layout: Layout, batched: &[bool], random: &mut Rng) -> Result<String> {
        let (Template { element, sizes, arrays, loops, .. }, mut text) = (&self.template, PRELUDE.to_owned());
        let (suffix, index) =
            (if element == "float" { "f" } else { "" }, ["int", "int", "long"][random.usize(..3)]);
        let wide = if element.contains("int") { "int" } else { element };
        writeln!(text, "#define SQRT sqrt{suffix}\n#define EXP exp{suffix}")?;
        writeln!(text, "typedef {element} T;\ntypedef {wide} W;\ntypedef {index} I;")?;
        let (mut parameters, mut arguments, mut names) = (Vec::new(), Vec::new(), String::new());
        for (number, Size { name, is_constant, .. }) in sizes.iter().enumerate() {
            if *is_constant {
                writeln!(text, "enum {{ {name} = {} }};", self.sizes[number])?;
            } else {
                parameters.push(format!("I {name}"));
                arguments.push(format!("sizes[{number}]"));
                write!(names, "long {name} = sizes[{number}]; ")?;
            }
        }
        let restrict = if random.u8(..3) == 0 { "restrict " } else { "" };
        for (number, (array @ Array { name, element, .. }, &is_batched)) in
            arrays.iter().zip(batched).enumerate()
        {
            let own = (0..array.dimensions.len() - usize::from(is_batched))
                .map(|it| format!("s{it}"))
                .collect_vec();
            let subscripts = is_batched.then(|| "item".to_owned()).into_iter().chain(own.clone());
            let mut shape = subscripts.zip(array.dimensions.iter().map(|it| format!("({it})"))).collect_vec();
            let last = shape.len() - 1;
            if own.len() == 2 && random.u8(..8) == 0 {
                shape.swap(last - 1, last);
            }
            if layout == Layout::Padded && own.len() == 2 {
                shape[last].1 = format!("({} + pad)", shape[last].1);
            }
            let (declared, cell) = match layout {
                Layout::Nested => (
                    format!(
                        "(*{restrict}{name}){}",
                        shape[1..].iter().map(|it| format!("[{}]", it.1)).join("")
                    ),
                    shape.iter().map(|it| format!("[{}]", it.0)).join(""),
                ),
                _ => {
                    let step = |outer: String, (subscript, length): &(String, String)| {
                        format!("({outer}) * {length} + ({subscript})")
                    };
                    (
                        format!("*{restrict}{name}"),
                        format!("[{}]", shape[1..].iter().fold(shape[0].0.clone(), step)),
                    )
                }
            };
            writeln!(text, "#define {name}({}) {name}{cell}", own.join(", "))?;
            parameters.push(format!("{}{element} {declared}", if array.is_written { "" } else { "const " }));
            arguments.push(format!("arrays[{number}]"));
            write!(names, "cells[{number}] = 1L * {}; ", shape.iter().map(|it| &it.1).join(" * "))?;
        }
        writeln!(text, "__attribute__((noinline)) void kernel({}) {{\n{loops}}}", parameters.join(", "))?;
        writeln!(text, "void run(const long *sizes, void **arrays) {{ kernel({}); }}", arguments.join(", "))?;
        writeln!(text, "void describe(const long *sizes, long *cells) {{ {names}}}")?;
        Ok(text)
    }
}

/// Sometimes repeats the loops for a batch of items. Gives for each array whether it has cells for each item.
fn add_loop(template: &mut Template, random: &mut Rng) -> Vec<bool> {
    let has_batch = random.u8(..5) == 0;
    if has_batch {
        template.sizes.push(Size { name: "batch".to_owned(), range: 2..=1000, is_constant: false });
        template.work.push("batch".to_owned());
        template.loops = format!("FOR(item, 0, batch) {{\n{}}}\n", template.loops);
    }
    let batch = |array: &mut Array| {
        let is_batched = has_batch && (array.is_written || random.u8(..3) > 0);
        array.dimensions.splice(..0, is_batched.then(|| "batch".to_owned()));
        is_batched
    };
    template.arrays.iter_mut().map(batch).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_for_fitting_never_get_a_held_out_template() {
        let families =
            |first: u64| (first..first + 64).map(|it| Kernel::of(it).unwrap().family).unique().collect_vec();
        let (fitted, all) = (families(0), families(FIRST_HELD_OUT));
        let held_out = fs::read_dir(repository().join("tools/bench/corpus/held-out")).unwrap().count();
        assert!(held_out > 0 && fitted.iter().all(|it| all.contains(it)));
        assert_eq!(all.len(), fitted.len() + held_out);
    }

    #[test]
    fn a_seed_always_gives_the_same_kernel_and_its_constants_stay() {
        for seed in 0..200 {
            let (kernel, again) = (Kernel::of(seed).unwrap(), Kernel::of(seed).unwrap());
            assert_eq!((&kernel.source, &kernel.sizes), (&again.source, &again.sizes));
            let others = kernel.draw_sizes(&mut Rng::with_seed(1));
            for (size, old, new) in itertools::izip!(&kernel.template.sizes, &kernel.sizes, &others) {
                assert!(size.range.contains(new) && (!size.is_constant || old == new), "{seed}");
            }
        }
    }
}
