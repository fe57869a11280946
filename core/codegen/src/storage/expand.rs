//! Gives each web of a temporary an array of its own, with a copy for each iteration of its outer loops.

use itertools::Itertools;
use kiln_isl::Result;
use kiln_math::Expr;
use kiln_scop::{
    Access, AccessKind, Array, ArrayId, Dependence, Dependences, Lifetime, Origin, Piece, Schedule, Scop,
    Site, Statement, StatementId, Temporary, Web, legality,
};

pub struct Expanded {
    pub scop: Scop,
    pub schedule: Schedule,
    /// The new arrays, each with the position of the deepest loop whose iterations pass no value through it.
    pub homes: Vec<(ArrayId, Vec<usize>)>,
}

pub fn expand(scop: &Scop, schedule: &Schedule, dependences: &Dependences) -> Result<Expanded> {
    let mut expanded = Expanded { scop: scop.clone(), schedule: schedule.clone(), homes: Vec::new() };
    // The first positions are left for the statements that pack, and every other one for those that copy out.
    let loops = schedule.pieces.iter().flat_map(|piece| &piece.dimensions);
    let packs: usize = loops.map(|dimension| dimension.packed.len()).sum();
    let positions = expanded.schedule.pieces.iter_mut().flat_map(|piece| &mut piece.position);
    positions.for_each(|position| *position = packs + 2 * *position);
    let spaced = expanded.schedule.clone();

    for temporary in dependences.temporaries() {
        let lifetime = scop[temporary.array].lifetime;
        let (removable, kept): (Vec<_>, Vec<_>) =
            dependences.iter().filter(|it| it.array == temporary.array).partition(|it| it.removable);
        let has_memory = !matches!(lifetime, Lifetime::Local { .. });
        let homes =
            || temporary.webs.iter().map(|web| home(scop, &spaced, web, &kept)).collect::<Result<Vec<_>>>();
        let shrinks = scop[temporary.array].is_large_scratch() && homes()?.iter().all(|it| !it.is_empty());
        if has_memory
            && !shrinks
            && !has_scattered_lanes(scop, schedule, temporary)
            && legality::check_each(scop, removable, schedule)?.is_none()
        {
            continue;
        }
        for (web, home) in temporary.webs.iter().zip(homes()?) {
            let buffer = expanded.add_array(temporary.array, web);
            for &write in web.sites.iter().filter(|site| site.of(scop).is_write()) {
                if lifetime == Lifetime::Outside {
                    expanded.copy_out(scop, &spaced, temporary, write, &home)?;
                }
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

    /// Passes the final values of a write on to the program's own memory, as late as the buffer's home allows. Inside
    /// the write's own loops, a copy would keep its cell out of registers.
    fn copy_out(
        &mut self,
        scop: &Scop,
        schedule: &Schedule,
        temporary: &Temporary,
        write: Site,
        home: &[usize],
    ) -> Result<()> {
        let domain = temporary.final_writes(scop, write)?;
        let writer = &scop[write.statement];
        let read = Access { kind: AccessKind::Read, conditional: false, ..write.of(&self.scop).clone() };
        let statement = StatementId(self.scop.statements.len());
        self.scop.statements.push(Statement {
            domain,
            accesses: vec![read, Access { conditional: false, ..write.of(scop).clone() }],
            work: writer.work.of_a_copy(),
            dataflow: Vec::new(),
            origin: Origin::Copy,
            ..writer.clone()
        });
        for piece in schedule.pieces_of(write.statement) {
            let mut copy = Piece { statement, ..piece.clone() };
            copy.dimensions.iter_mut().for_each(|dimension| dimension.packed.clear());

            if piece.dimensions[home.len()..].iter().any(|it| it.is_real()) {
                let last = self.schedule.under(home).map(|other| other.position[home.len()]).max();
                copy.position[home.len()] = last.unwrap_or(0) + 2;
            } else {
                copy.position[piece.depth() - usize::from(piece.lanes().is_some())] += 1;
            }
            self.schedule.pieces.push(copy);
        }
        Ok(())
    }
}

fn home(scop: &Scop, schedule: &Schedule, web: &Web, dependences: &[&Dependence]) -> Result<Vec<usize>> {
    let Some(first) = web.sites.iter().flat_map(|site| schedule.pieces_of(site.statement)).next() else {
        return Ok(Vec::new());
    };
    let outside_lanes = first.depth() - usize::from(first.lanes().is_some());
    Ok(first.position[..legality::private_loops(scop, schedule, web, dependences, outside_lanes)?].to_vec())
}
