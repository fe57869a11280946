//! A family of kernels, in `tools/bench/corpus`. Its header declares these, and the loops follow a line `---`:
//!
//! - `types`: those that `T` may be. `W` is at least an `int`, and `I` is the type of the counters.
//! - `sizes`: each with a range, unless that is the usual one. With `!` it is always a constant.
//! - `work`: the factors of a call's operations.
//! - `in` and `out`: an array, perhaps with a type of its own after `:`, and its dimensions.
//!
//! Anywhere, `<[ one ~ other ]>` is a choice. Choices that start with the same `name:` go the same way.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use itertools::Itertools;

const USUAL_RANGE: &str = "3..4000";

/// With its choices made.
#[derive(Default)]
pub struct Template {
    pub element: String,
    pub sizes: Vec<Size>,
    pub work: Vec<String>,
    pub arrays: Vec<Array>,
    pub loops: String,
}

pub struct Size {
    pub name: String,
    pub range: RangeInclusive<i64>,
    pub is_constant: bool,
}

pub struct Array {
    pub name: String,
    pub element: String,
    pub is_written: bool,
    /// In C.
    pub dimensions: Vec<String>,
}

impl Template {
    pub fn read(text: &str, random: &mut Rng) -> Result<Template> {
        let text = choose(text, random)?;
        let (header, loops) = text.split_once("\n---\n").context("there is no line `---`")?;
        let mut template = Template { loops: loops.to_owned(), ..Template::default() };
        for line in header.lines().filter(|it| !it.starts_with("//")) {
            match line.split_whitespace().collect_vec()[..] {
                ["types", ref types @ ..] => {
                    template.element = random.choice(types).context("no type")?.to_string()
                }
                ["sizes", ref sizes @ ..] => {
                    template.sizes = sizes.iter().map(|it| size(it)).try_collect()?
                }
                ["work", ref factors @ ..] => {
                    template.work = factors.iter().map(|it| it.to_string()).collect()
                }
                [kind @ ("in" | "out"), name, ref dimensions @ ..] => {
                    let (name, element) = name.split_once(':').unwrap_or((name, "T"));
                    template.arrays.push(Array {
                        name: name.to_owned(),
                        element: element.to_owned(),
                        is_written: kind == "out",
                        dimensions: dimensions.iter().map(|it| it.to_string()).collect(),
                    });
                }
                _ => bail!("`{line}` declares nothing"),
            }
        }
        Ok(template)
    }
}

fn size(word: &str) -> Result<Size> {
    let (name, range) = word.split_once('=').unwrap_or((word, USUAL_RANGE));
    let (least, most) = range.trim_end_matches('!').split_once("..").context("a range has two ends")?;
    Ok(Size {
        name: name.to_owned(),
        range: least.parse()?..=most.parse()?,
        is_constant: range.ends_with('!'),
    })
}

/// From the innermost outwards.
fn choose(text: &str, random: &mut Rng) -> Result<String> {
    let (mut text, mut made) = (text.to_owned(), HashMap::new());
    while let Some(end) = text.find("]>") {
        let start = text[..end].rfind("<[").context("a choice has no start")?;
        let inside = &text[start + 2..end];
        let named = inside.split_once(':').filter(|it| it.0.chars().all(char::is_alphabetic));
        let options = named.map_or(inside, |it| it.1).split('~').collect_vec();
        let mut number = random.usize(..options.len());
        if let Some((name, _)) = named {
            number = *made.entry(name.to_owned()).or_insert(number);
        }
        let chosen = options.get(number).context("choices of one name differ in length")?.trim().to_owned();
        text.replace_range(start..end + 2, &chosen);
    }
    Ok(text)
}
