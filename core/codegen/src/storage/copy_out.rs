//! Passes the final values of a buffer on to the array that it stands for.

use itertools::Itertools;
use kiln_isl::Result;
use kiln_math::Expr;
use kiln_scop::{
    Access, AccessKind, Dimension, Origin, Piece, Schedule, Scop, Site, Statement, StatementId, Temporary,
    Web, bounds,
};

use super::Expanded;

/// The writes of a web with more share one copy.
const FEW_WRITES: usize = 3;

impl Expanded {
    /// `scop` and `schedule` are as they were before the web got its buffer.
    pub(super) fn copy_out(
        &mut self,
        scop: &Scop,
        schedule: &Schedule,
        temporary: &Temporary,
        web: &Web,
        home: &[usize],
    ) -> Result<()> {
        let writes = web.sites.iter().copied().filter(|site| site.of(scop).is_write()).collect_vec();
        let is_outer = |it: &Dimension| bounds::stays_within(&it.expr, web.depth);
        let pieces = writes.iter().flat_map(|it| schedule.pieces_of(it.statement));
        let loops = pieces.map(|it| {
            it.dimensions[..home.len()].iter().map(|it| is_outer(it).then_some(&it.expr)).collect_vec()
        });
        let is_uniform = { loops }.all_equal_value().is_ok_and(|it| !it.contains(&None));
        if is_uniform && writes.len() > FEW_WRITES && temporary.webs.len() == 1 {
            return self.copy_cells(scop, schedule, temporary, writes[0], home);
        }
        writes.into_iter().try_for_each(|write| self.copy_values(scop, schedule, temporary, write, home))
    }

    /// In loops over the cells, at the end of the buffer's home. `write` is any of the web's.
    fn copy_cells(
        &mut self,
        scop: &Scop,
        schedule: &Schedule,
        temporary: &Temporary,
        write: Site,
        home: &[usize],
    ) -> Result<()> {
        let (depth, rank, writer) =
            (temporary.webs[0].depth, write.of(scop).subscripts.len(), &scop[write.statement]);
        let to_cell = |access: &Access, kind| {
            let copy = access.subscripts[..access.subscripts.len() - rank].iter().cloned();
            let subscripts = copy.chain((depth..depth + rank).map(|it| Some(Expr::iterator(it)))).collect();
            Access { kind, subscripts, conditional: false, ..access.clone() }
        };
        let iterators = writer.iterators[..depth]
            .iter()
            .cloned()
            .chain((0..rank).map(|it| format!("cell{it}")))
            .collect_vec();
        let accesses =
            vec![to_cell(write.of(&self.scop), AccessKind::Read), to_cell(write.of(scop), AccessKind::Write)];

        let model = schedule.pieces_of(write.statement).next().expect("it is scheduled");
        let mut dimensions = model.dimensions[..home.len()].to_vec();
        dimensions.iter_mut().for_each(|dimension| dimension.packed.clear());
        for (iterator, name) in iterators.iter().enumerate() {
            if dimensions.iter().all(|it| it.expr != Expr::iterator(iterator)) {
                dimensions.push(Dimension::new(Expr::iterator(iterator), name));
            }
        }
        let mut position = [home, &[self.end_of(home)]].concat();
        position.resize(dimensions.len() + 1, 0);
        let statement = self.add_copy(Statement {
            domain: temporary.final_cells(scop)?,
            iterators,
            accesses,
            ..writer.clone()
        });
        self.schedule.pieces.push(Piece { statement, position, dimensions, conditions: Vec::new() });
        Ok(())
    }

    /// Those of one write, as late as the buffer's home allows. Inside the write's own loops, a copy would keep its cell
    /// out of registers.
    fn copy_values(
        &mut self,
        scop: &Scop,
        schedule: &Schedule,
        temporary: &Temporary,
        write: Site,
        home: &[usize],
    ) -> Result<()> {
        let read = Access { kind: AccessKind::Read, conditional: false, ..write.of(&self.scop).clone() };
        let statement = self.add_copy(Statement {
            domain: temporary.final_writes(scop, write)?,
            accesses: vec![read, Access { conditional: false, ..write.of(scop).clone() }],
            ..scop[write.statement].clone()
        });
        for piece in schedule.pieces_of(write.statement) {
            let mut copy = Piece { statement, ..piece.clone() };
            copy.dimensions.iter_mut().for_each(|dimension| dimension.packed.clear());
            if piece.dimensions[home.len()..].iter().any(|it| it.is_real()) {
                copy.position[home.len()] = self.end_of(home);
            } else {
                copy.position[piece.depth() - usize::from(piece.lanes().is_some())] += 1;
            }
            self.schedule.pieces.push(copy);
        }
        Ok(())
    }

    fn add_copy(&mut self, copy: Statement) -> StatementId {
        let copy =
            Statement { work: copy.work.of_a_copy(), dataflow: Vec::new(), origin: Origin::Copy, ..copy };
        self.scop.statements.push(copy);
        StatementId(self.scop.statements.len() - 1)
    }

    /// A free place behind all that a loop holds.
    fn end_of(&self, at: &[usize]) -> usize {
        self.schedule.under(at).map(|it| it.position[at.len()]).max().unwrap_or(0) + 2
    }
}
