//! From a block of a file to the model.

use std::collections::BTreeMap;

use itertools::Itertools;
use kiln_math::Condition;
use kiln_scop::{Array, ArrayId, Lifetime, Origin, Schedule, Scop, Statement, Work};

use crate::parse::{Block, Entry, find};
use crate::statement::{Reading, Scattering, points};
use crate::{Error, Result, cuts, limits, nesting, parallel, require};

/// With `like`, each statement sheds tile iterators until it has as many iterators as its twin there.
pub fn scop(block: &Block, like: Option<&Scop>) -> Result<Scop> {
    let parameters = parameters(block)?;
    block.statements.iter().try_for_each(|entry| entry.check_sizes(parameters.len()))?;
    let mut context = Condition::never();
    for part in &block.context.parts {
        context = context.or(points(part, 0)?.0);
    }
    let count: usize = block.statements.iter().map(|entry| entry.scattering.parts.len()).sum();
    require!(count <= limits::PARTS, block.line, "{count} pieces are beyond the limit of {}", limits::PARTS);

    let readings = readings(block, like)?;
    let mut statements = Vec::new();
    for (index, reading) in readings.iter().enumerate() {
        statements.push(Statement {
            name: format!("S{index}"),
            alias: None,
            iterators: reading.iterators.clone(),
            domain: reading.domain.clone(),
            accesses: reading.accesses()?,
            text: reading.text.clone(),
            work: Work::default(),
            dataflow: Vec::new(),
            origin: Origin::Source(index),
        });
    }
    let arrays = arrays(block, &statements)?;
    let mut scop = Scop { parameters, context, arrays, statements, original: Schedule::default() };
    let mut placed = nesting::place(&scop, dimensions(&readings)?)?;
    parallel::mark(block, &mut placed)?;
    scop.original = Schedule { pieces: placed.into_iter().map(|placed| placed.piece).collect() };
    scop.original = cuts::nested(&scop, block)?;
    Ok(scop)
}

/// Whether the file's timestamps are in 2d+1 form.
pub fn alternates(block: &Block) -> Result<bool> {
    Ok(nesting::alternates(&dimensions(&readings(block, None)?)?))
}

fn parameters(block: &Block) -> Result<Vec<String>> {
    let count = block.context.parts[0].parameters;
    for part in &block.context.parts {
        let fits = (part.outputs, part.inputs, part.parameters) == (0, 0, count);
        require!(fits, part.line, "CONTEXT takes {count} parameters, and neither outputs nor inputs");
    }
    let Some(strings) = &block.parameter_names else {
        return Ok((1..=count).map(|number| format!("P{number}")).collect());
    };
    let (mut cursor, mut names) = (strings.cursor(), Vec::new());
    while !cursor.skip_blanks().is_empty() {
        names.push(cursor.word("a name")?.to_owned());
    }
    if let Some(name) = names.iter().find(|name| name.contains('<')) {
        return Err(Error::at(strings.line, format!("the parameter `{name}` has a `<` in its name")));
    }
    let found = names.len();
    require!(found == count, strings.line, "{found} parameters are named, but CONTEXT has {count}");
    Ok(names)
}

fn dimensions(readings: &[Reading]) -> Result<Vec<Vec<Scattering>>> {
    readings.iter().map(Reading::dimensions).collect()
}

fn readings<'a>(block: &'a Block, like: Option<&Scop>) -> Result<Vec<Reading<'a>>> {
    let entries = block.statements.iter();
    let exactly = |entry: &'a Entry, depth: usize| {
        let own = entry.depth();
        let reading = own.checked_sub(depth).map(|tiles| Reading::new(entry, tiles)).transpose()?.flatten();
        let problem =
            || format!("the SCoPs differ: this statement has {own} iterators, but {depth} in the other");
        reading.ok_or_else(|| Error::at(entry.domain.line, problem()))
    };
    if let Some(like) = like {
        return entries.zip(&like.statements).map(|(entry, twin)| exactly(entry, twin.depth())).collect();
    }
    // Loops that a person tiled in the source are iterators like any other, and scripts count them.
    let whole: Vec<_> = entries.clone().map(|entry| exactly(entry, entry.depth())).try_collect()?;
    if nesting::alternates(&dimensions(&whole)?) && !entries.clone().any(Entry::has_gained_iterators) {
        return Ok(whole);
    }
    let leanest = |(entry, whole): (&'a Entry, Reading<'a>)| {
        let mut leaner =
            (1..=entry.idle_iterators()?.min(limits::DEPTH)).rev().map(|tiles| Reading::new(entry, tiles));
        leaner.find_map(Result::transpose).unwrap_or(Ok(whole))
    };
    entries.zip(whole).map(leanest).collect()
}

/// The `<arrays>` table, which numbers iterators and parameters too.
pub fn array_names(block: &Block) -> Result<BTreeMap<ArrayId, String>> {
    let mut names = BTreeMap::new();
    if let Some(table) = find(&block.extensions, "arrays") {
        let mut cursor = table.cursor();
        for _ in 0..cursor.count("the number of arrays", limits::ARRAY_ID)? {
            let id = cursor.count("an array's number", limits::ARRAY_ID)?;
            require!(id > 0, cursor.line, "arrays are numbered from 1");
            let earlier = names.insert(ArrayId(id - 1), cursor.word("an array's name")?.to_owned());
            require!(earlier.is_none(), cursor.line, "two arrays have the number {id}");
        }
        require!(cursor.skip_blanks().is_empty(), cursor.line, "<arrays> lists more arrays than it declares");
    }
    Ok(names)
}

fn arrays(block: &Block, statements: &[Statement]) -> Result<Vec<Array>> {
    let mut names = array_names(block)?;
    let accesses = statements.iter().flat_map(|statement| &statement.accesses);
    let ranks = accesses.map(|access| (access.array, access.subscripts.len())).into_grouping_map().max();
    let count = names.keys().chain(ranks.keys()).max().map_or(0, |last| last.0 + 1);
    let array = |id: ArrayId| Array {
        name: names.remove(&id).unwrap_or_else(|| format!("array{}", id.0 + 1)),
        alias: None,
        extents: vec![None; ranks.get(&id).copied().unwrap_or(0)],
        element_bytes: size_of::<f64>(),
        contiguous: true,
        may_alias: false,
        lower_bounds: None,
        fresh_loops: 0,
        inspection: Default::default(),
        lifetime: Lifetime::Outside,
    };
    Ok((0..count).map(ArrayId).map(array).collect())
}
