//! Gives each web of a temporary an array of its own, with a copy for each iteration of its outer loops.

use itertools::Itertools;
use kiln_isl::Result;
use kiln_math::{Expr, Formula};
use kiln_scop::{
    Array, ArrayId, Assumption, Dependence, Dependences, Lifetime, Piece, Schedule, Scop, Site, Temporary,
    Web, legality,
};

pub struct Expanded {
    pub scop: Scop,
    pub schedule: Schedule,
    /// The new arrays, each with the position of the deepest loop whose iterations pass no value through it.
    pub homes: Vec<(ArrayId, Vec<usize>)>,
    /// What it takes for the old ones to be temporaries.
    pub assumptions: Vec<(Assumption, Formula)>,
}

pub fn expand(scop: &Scop, schedule: &Schedule, dependences: &Dependences) -> Result<Expanded> {
    let mut expanded = Expanded {
        scop: scop.clone(),
        schedule: schedule.clone(),
        homes: Vec::new(),
        assumptions: Vec::new(),
    };
    // The first positions are left for the statements that pack, and every other one for those that copy out.
    let loops = schedule.pieces.iter().flat_map(|piece| &piece.dimensions);
    let packs: usize = loops.map(|dimension| dimension.packed.len()).sum();
    let positions = expanded.schedule.pieces.iter_mut().flat_map(|piece| &mut piece.position);
    positions.for_each(|position| *position = packs + 2 * *position);
    let spaced = expanded.schedule.clone();

    for temporary in dependences.temporaries() {
        let (removable, kept): (Vec<_>, Vec<_>) =
            dependences.iter().filter(|it| it.array == temporary.array).partition(|it| it.removable);
        let has_memory = !matches!(scop[temporary.array].lifetime, Lifetime::Local { .. });
        let homes =
            || temporary.webs.iter().map(|web| home(scop, &spaced, web, &kept)).collect::<Result<Vec<_>>>();
        let shrinks = scop[temporary.array].is_large_scratch() && homes()?.iter().all(|it| !it.is_empty());
        let gains =
            temporary.assumed.is_empty() && (shrinks || has_scattered_lanes(scop, schedule, temporary));
        if has_memory && !gains && legality::check_each(scop, removable, schedule)?.is_none() {
            continue;
        }
        if !temporary.assumed.is_empty() {
            expanded
                .assumptions
                .push((Assumption::Covered(temporary.array), Formula::holds(&temporary.assumed)));
        }
        for (web, home) in temporary.webs.iter().zip(homes()?) {
            let buffer = expanded.add_array(temporary.array, web);
            if temporary.outlives_region(scop) {
                expanded.copy_out(scop, &spaced, temporary, web, &home)?;
            }
            expanded.homes.push((buffer, home));
        }
    }
    expanded.schedule.pieces.sort_by(|left, right| left.position.cmp(&right.position));
    Ok(expanded)
}

/// Whether some vector has its lanes in different rows and in different copies. In a buffer they can be neighbours.
fn has_scattered_lanes(scop: &Scop, schedule: &Schedule, temporary: &Temporary) -> bool {
    let is_scattered = |web: &Web, site: &Site| {
        let mut lanes = schedule.pieces_of(site.statement).filter_map(Piece::lanes);
        let rows = site.of(scop).rows();
        lanes.any(|lane| {
            (0..web.depth)
                .any(|it| lane.expr.uses_iterator(it) && rows.clone().any(|row| row.uses_iterator(it)))
        })
    };
    temporary.webs.iter().all(|web| web.sites.iter().any(|site| is_scattered(web, site)))
}

impl Expanded {
    fn add_array(&mut self, array: ArrayId, web: &Web) -> ArrayId {
        let id = ArrayId(self.scop.arrays.len());
        let declared = self.scop[array].clone();
        // A subscript that follows one of the outer loops tells its copies apart already.
        let follows = |iterator: usize, dimension: usize| {
            let subscript =
                web.sites.iter().map(|site| &site.of(&self.scop).subscripts[dimension]).all_equal_value();
            subscript
                .ok()
                .and_then(Option::as_ref)
                .is_some_and(|it| it.variable_part() == Expr::iterator(iterator))
        };
        let copies =
            (0..web.depth).filter(|&it| !(0..declared.extents.len()).any(|dimension| follows(it, dimension)));
        let copies = copies.map(|index| Some(Expr::iterator(index))).collect_vec();
        let extents = [vec![None; copies.len()], declared.extents.clone()].concat();
        self.scop.arrays.push(Array { extents, contiguous: true, lifetime: Lifetime::Scratch, ..declared });
        for site in &web.sites {
            let access = &mut self.scop.statements[site.statement.0].accesses[site.access];
            access.array = id;
            access.subscripts.splice(..0, copies.clone());
        }
        id
    }
}

fn home(scop: &Scop, schedule: &Schedule, web: &Web, dependences: &[&Dependence]) -> Result<Vec<usize>> {
    let Some(first) = web.sites.iter().flat_map(|site| schedule.pieces_of(site.statement)).next() else {
        return Ok(Vec::new());
    };
    let outside_lanes = first.depth() - usize::from(first.lanes().is_some());
    Ok(first.position[..legality::private_loops(scop, schedule, web, dependences, outside_lanes)?].to_vec())
}
