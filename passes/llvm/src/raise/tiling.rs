//! Whether the source's own tiles may be undone.

use kiln_math::{Constraint, Expr};
use kiln_scop::{Dependences, Result, Scop, sets};

/// Whether the loops at these depths could be tiled in any way. Their tiled order then means what their plain one does.
pub fn is_permutable(scop: &Scop, depths: &[usize]) -> Result<bool> {
    if scop.statements.iter().any(|it| depths.iter().any(|&depth| depth >= it.depth())) {
        return Ok(false);
    }
    for dependence in Dependences::in_memory(scop)?.iter() {
        for &depth in depths {
            let forward = Constraint::at_least(
                Expr::iterator(scop[dependence.source].depth() + depth),
                Expr::iterator(depth),
            );
            if !sets::implies(&dependence.constraints, &forward)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
