//! The execution mural: a whole memory trace, time against address, reduced to pixels.

mod cache;
mod listing;
mod patterns;
mod pointing;
mod trace;

use std::ops::Range;

use anyhow::{Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use kiln_scop::{Schedule, Statement};
use serde::{Deserialize, Serialize};

use self::patterns::Pattern;
use self::trace::{AccessLog, is_in_memory};
use crate::sample::census::Census;
use crate::sample::{Sample, sizes};

const USUAL_ACCESSES: f64 = 1.5e6;
const MOST_ACCESSES: usize = 8_000_000;
const MOST_PIXELS_ACROSS: usize = 4096;
const MOST_CACHE_BYTES: usize = 1 << 30;
const GUESSED: &str =
    "A subscript that is not affine counts as one cell here, and a loop that ends on data as one iteration.";

pub struct Mural {
    sample: Sample,
    /// The source's, and the script's.
    sides: [Side; 2],
    /// About how many accesses the loops make, if the sample has only some.
    whole: Option<f64>,
}

struct Side {
    trace: AccessLog,
    patterns: Vec<Pattern>,
    listed: Vec<listing::Entry>,
    counts: Vec<[usize; 2]>,
}

/// The part to draw. Time and address run from 0 to 1.
#[derive(Deserialize)]
pub struct Window {
    width: usize,
    height: usize,
    time: [f64; 2],
    address: [f64; 2],
    /// The side and the number of a pattern to light up.
    pattern: Option<(usize, usize)>,
}

#[derive(Serialize)]
pub struct Drawing<'a> {
    sizes: &'a [i64],
    notes: &'a [String],
    /// Where only the first values of each loop are traced: how many, and about how many accesses all would make.
    part: Option<(i64, f64)>,
    /// Each array's name, and where its band of addresses starts and ends.
    bands: Vec<(&'a str, f64, f64)>,
    sides: Vec<Image<'a>>,
}

#[derive(Serialize)]
struct Image<'a> {
    accesses: usize,
    misses: usize,
    /// The same two for each statement.
    statements: &'a [[usize; 2]],
    patterns: &'a [listing::Entry],
    /// Base 64 of three bytes a pixel, row by row: the density of accesses, of misses, and of the chosen pattern.
    pixels: String,
}

pub fn usual_sizes(census: &Census) -> Vec<i64> {
    sizes::for_work(census, USUAL_ACCESSES, USUAL_ACCESSES)
}

impl Mural {
    pub fn of(census: &Census, schedule: &Schedule, sizes: &[i64], cache_bytes: usize) -> Result<Mural> {
        let scop = &census.scop;
        ensure!(cache_bytes <= MOST_CACHE_BYTES, "the cache is larger than the limit of 1 GiB");
        let (sizes, note) = sizes::capped(scop, sizes, MOST_ACCESSES as i64)?;
        let busiest = scop.statements.iter().map(|statement| statement.accesses.len()).max().unwrap_or(0);
        let mut sample = Sample::of(scop, &sizes, None, MOST_ACCESSES / busiest.max(4))?;
        sample.notes.extend(note);
        let accesses = scop.statements.iter().flat_map(|it| &it.accesses);
        if { accesses }.any(|it| !it.is_exact()) || scop.statements.iter().any(|it| it.work.is_compound) {
            sample.notes.push(GUESSED.to_owned());
        }
        let in_memory =
            |it: &Statement| it.accesses.iter().filter(|it| is_in_memory(scop, it.array)).count() as f64;
        let whole = sample.instances.window.map(|_| census.weighed(&sizes, in_memory).iter().sum());
        let sides = [&scop.original, schedule].map(|schedule| {
            let trace = AccessLog::of(&sample, schedule, cache_bytes);
            let patterns = patterns::find(&trace);
            let counts = trace.counts(scop.statements.len());
            Side { listed: listing::list(&sample, &trace, &patterns), counts, trace, patterns }
        });
        Ok(Mural { sample, sides, whole })
    }

    pub fn draw(&self, window: &Window) -> Result<Drawing<'_>> {
        let fits = [window.width, window.height].iter().all(|it| (1..=MOST_PIXELS_ACROSS).contains(it));
        ensure!(fits, "a mural has from 1 to {MOST_PIXELS_ACROSS} pixels a side");
        let is_range = |[from, to]: [f64; 2]| 0.0 <= from && from < to && to <= 1.0;
        ensure!(is_range(window.time) && is_range(window.address), "a window lies between 0 and 1");
        let (scop, bands) = (&self.sample.scop, self.bands());
        let image = |(number, side): (usize, &'_ Side)| {
            let chosen = window.pattern.filter(|it| it.0 == number).and_then(|it| side.patterns.get(it.1));
            self.pixels(&side.trace, chosen, &bands, window)
        };
        let images =
            self.sides.iter().zip(self.sides.iter().enumerate().map(image)).map(|(side, pixels)| Image {
                accesses: side.trace.accesses.len(),
                misses: side.counts.iter().map(|it| it[1]).sum(),
                statements: &side.counts,
                patterns: &side.listed,
                pixels: STANDARD.encode(pixels),
            });
        let named = scop.arrays.iter().zip(&bands).filter(|(_, band)| !band.is_empty());
        Ok(Drawing {
            sizes: &self.sample.sizes,
            notes: &self.sample.notes,
            part: self.sample.instances.window.zip(self.whole),
            bands: named.map(|(array, band)| (array.name.as_str(), band.start, band.end)).collect(),
            sides: images.collect(),
        })
    }

    /// By array. Heights grow with the root of the size, so that a vector still shows beside a matrix.
    fn bands(&self) -> Vec<Range<f64>> {
        let scop = &self.sample.scop;
        let weight = |array| {
            if is_in_memory(scop, array) {
                (self.sample.addresses.cells(array) as f64).powf(0.25)
            } else {
                0.0
            }
        };
        let total = scop.array_ids().map(weight).sum::<f64>().max(1.0);
        let band =
            |start: &mut f64, array| Some(std::mem::replace(start, *start + weight(array) / total)..*start);
        scop.array_ids().scan(0.0, band).collect()
    }

    fn pixels(
        &self,
        trace: &AccessLog,
        chosen: Option<&Pattern>,
        bands: &[Range<f64>],
        window: &Window,
    ) -> Vec<u8> {
        let Window { width, height, time, address, .. } = *window;
        let total = trace.accesses.len() as f64;
        let columns_per_access = width as f64 / ((time[1] - time[0]) * total);
        let rows_per_unit = height as f64 / (address[1] - address[0]);
        let rows = (self.sample.scop.array_ids().zip(bands))
            .map(|(array, band)| {
                let per_cell =
                    (band.end - band.start) * rows_per_unit / self.sample.addresses.cells(array) as f64;
                ((band.start - address[0]) * rows_per_unit, per_cell)
            })
            .collect_vec();
        // What is wider than a pixel fills all that it covers.
        let covered = |start: f64, length: f64, limit: usize| {
            let end = if length > 1.0 { start + length } else { start.floor() + 1.0 };
            start as usize..(end as usize).min(limit)
        };
        let mut counts = vec![[0_u32; 3]; width * height];
        let shown = (time[0] * total) as usize..((time[1] * total).ceil() as usize).min(trace.accesses.len());
        let mut add = |numbers: Range<usize>, marks: &dyn Fn(bool) -> [bool; 3]| {
            for number in numbers.start.max(shown.start)..numbers.end.min(shown.end) {
                let access = trace.accesses[number];
                let ((top, per_cell), marks) = (rows[access.array as usize], marks(access.misses));
                let columns = covered(
                    (number as f64 - time[0] * total) * columns_per_access,
                    columns_per_access,
                    width,
                );
                for row in covered(top + access.cell as f64 * per_cell, per_cell, height) {
                    for pixel in counts[row * width..][..width].get_mut(columns.clone()).into_iter().flatten()
                    {
                        pixel.iter_mut().zip(marks).for_each(|(count, mark)| *count += u32::from(mark));
                    }
                }
            }
        };
        add(shown.clone(), &|misses| [true, misses, false]);
        for times in chosen.iter().flat_map(|pattern| &pattern.occurrences) {
            add(trace.start(times.start)..trace.start(times.end), &|_| [false, false, true]);
        }
        let densest = f64::from(counts.iter().map(|pixel| pixel[0]).max().unwrap_or(0)).ln_1p();
        let level = |count: u32| {
            if count == 0 { 0 } else { (255.0 * f64::from(count).ln_1p() / densest).ceil() as u8 }
        };
        counts.into_iter().flatten().map(level).collect()
    }
}
