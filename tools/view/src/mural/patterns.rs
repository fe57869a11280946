//! Finds what repeats in a trace, after Jerding, Stasko and Ball, *Visualizing Interactions in Program Executions*.
//!
//! An instance becomes a token: its statement, and how far each access has moved since that statement last ran.
//! A stretch in which a few tokens repeat is an occurrence of a pattern, however long it is. Each occurrence then
//! becomes one token, and the search starts again, which finds the patterns that are made of patterns.

use std::hash::Hash;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::trace::AccessLog;

const LONGEST_PERIOD: usize = 24;
const FEWEST_TRIPS: usize = 3;
const LEVELS: usize = 4;

pub struct Pattern {
    pub body: Body,
    /// The times of each occurrence.
    pub occurrences: Vec<Range<usize>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Body {
    /// Statements, each with the strides of its accesses.
    Strides(Vec<(u32, Vec<i64>)>),
    Parts(Vec<Part>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Statement(u32),
    Pattern(usize),
}

pub fn find(trace: &AccessLog) -> Vec<Pattern> {
    let (tokens, meanings) = strides(trace);
    let statement = |time: usize| trace.instances[time].0;
    let mut found = Found::default();
    let mut parts: Vec<(Part, Range<usize>)> = Vec::new();
    let mut done = 0;
    for (mut stretch, period) in repeats(&tokens) {
        let body = tokens[stretch.start..][..period].to_vec();
        // The first round starts with a jump, and so has other tokens.
        let first_round = stretch.start.saturating_sub(period).max(done)..stretch.start;
        stretch.start -= first_round.rev().take_while(|&it| statement(it) == statement(it + period)).count();
        parts.extend((done..stretch.start).map(|it| (Part::Statement(statement(it)), it..it + 1)));
        done = stretch.end;
        let body = least_rotation(body.iter().map(|&token| meanings[token as usize].clone()).collect());
        parts.push((found.add(Body::Strides(body), stretch.clone()), stretch));
    }
    parts.extend((done..tokens.len()).map(|it| (Part::Statement(statement(it)), it..it + 1)));
    for _ in 1..LEVELS {
        parts = found.gather(&parts);
    }
    found.patterns
}

#[derive(Default)]
struct Found {
    patterns: Vec<Pattern>,
    numbers: FxHashMap<Body, usize>,
}

impl Found {
    fn add(&mut self, body: Body, times: Range<usize>) -> Part {
        let number = *self.numbers.entry(body).or_insert_with_key(|body| {
            self.patterns.push(Pattern { body: body.clone(), occurrences: Vec::new() });
            self.patterns.len() - 1
        });
        self.patterns[number].occurrences.push(times);
        Part::Pattern(number)
    }

    /// One part over and over is no new pattern.
    fn gather(&mut self, parts: &[(Part, Range<usize>)]) -> Vec<(Part, Range<usize>)> {
        let runs =
            parts.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run[0].1.start..run[run.len() - 1].1.end));
        let parts = runs.collect_vec();
        let tokens = parts.iter().map(|part| part.0).collect_vec();
        let (mut gathered, mut done) = (Vec::new(), 0);
        for (stretch, period) in repeats(&tokens) {
            gathered.extend_from_slice(&parts[done..stretch.start]);
            done = stretch.end;
            let times = parts[stretch.start].1.start..parts[stretch.end - 1].1.end;
            let body = Body::Parts(least_rotation(tokens[stretch.start..][..period].to_vec()));
            gathered.push((self.add(body, times.clone()), times));
        }
        gathered.extend_from_slice(&parts[done..]);
        gathered
    }
}

/// A number for each instance, and what each number stands for.
fn strides(trace: &AccessLog) -> (Vec<u32>, Vec<(u32, Vec<i64>)>) {
    let (mut numbers, mut meanings, mut latest) = (FxHashMap::default(), Vec::new(), FxHashMap::default());
    let mut meaning = (0, Vec::new());
    let token = |(time, &(statement, _)): (usize, &(u32, u32))| {
        let earlier = trace.accesses_at(latest.insert(statement, time).unwrap_or(time));
        meaning.0 = statement;
        meaning.1.clear();
        meaning.1.extend(trace.accesses_at(time).iter().zip(earlier).map(|(now, then)| now.cell - then.cell));
        numbers.get(&meaning).copied().unwrap_or_else(|| {
            numbers.insert(meaning.clone(), meanings.len() as u32);
            meanings.push(meaning.clone());
            meanings.len() as u32 - 1
        })
    };
    (trace.instances.iter().enumerate().map(token).collect(), meanings)
}

/// The stretches that are the same few tokens at least twice, each with its period.
fn repeats<T: PartialEq>(tokens: &[T]) -> Vec<(Range<usize>, usize)> {
    let (mut found, mut start) = (Vec::new(), 0);
    while start < tokens.len() {
        let rest = &tokens[start..];
        let repeat = (1..=LONGEST_PERIOD.min(rest.len() / 2)).find_map(|period| {
            let body = &rest[..period];
            (*body == rest[period..2 * period] && !is_mostly_a_loop(body)).then(|| {
                let matching = rest.iter().zip(&rest[period..]).take_while(|(a, b)| a == b).count();
                (start..start + matching + period, period)
            })
        });
        start = repeat.as_ref().map_or(start + 1, |repeat| repeat.0.end);
        found.extend(repeat);
    }
    found
}

/// A short inner loop is a pattern of its own, and not only a part of what repeats around it.
fn is_mostly_a_loop<T: PartialEq>(body: &[T]) -> bool {
    let loops = repeats(body).into_iter().filter(|(stretch, period)| stretch.len() >= FEWEST_TRIPS * period);
    2 * loops.map(|it| it.0.len()).sum::<usize>() >= body.len()
}

/// A repetition is the same wherever it is entered.
fn least_rotation<T: Ord>(mut body: Vec<T>) -> Vec<T> {
    let rotation = |start: usize| body[start..].iter().chain(&body[..start]);
    let least = (0..body.len()).min_by(|&a, &b| rotation(a).cmp(rotation(b))).unwrap_or(0);
    body.rotate_left(least);
    body
}
