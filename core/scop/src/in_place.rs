//! Finds the inputs that may be the output too, as in `scale(x, x)`.

use itertools::Itertools;
use kiln_math::Expr;

use crate::{Access, ArrayId, Lifetime, Scop, Statement};

impl Scop {
    /// Pairs of a written array and a read one that may have the very same cells, under any schedule: each cell is
    /// read by no instance but the one that writes it.
    pub fn in_place_pairs(&self) -> Vec<[ArrayId; 2]> {
        let uses = self.statements.iter().flat_map(|it| &it.accesses).counts_by(|it| it.array);
        let mut pairs = Vec::new();
        for statement in self.statements.iter().filter(|it| !it.work.is_compound) {
            let Ok(write) = statement.accesses.iter().filter(|it| it.is_write()).exactly_one() else {
                continue;
            };
            let alike = statement.accesses.iter().filter(|it| it.subscripts == write.subscripts);
            let alike = alike.counts_by(|it| it.array);
            let is_confined = |array: &ArrayId| {
                alike[array] == uses[array]
                    && self[*array].lifetime == Lifetime::Outside
                    && self[*array].element_bytes == self[write.array].element_bytes
            };
            if is_confined(&write.array) && has_a_cell_for_each_instance(statement, write) {
                let inputs =
                    alike.keys().copied().sorted().filter(|it| *it != write.array && is_confined(it));
                pairs.extend(inputs.map(|it| [write.array, it]));
            }
        }
        pairs
    }
}

fn has_a_cell_for_each_instance(statement: &Statement, access: &Access) -> bool {
    let iterators = || 0..statement.depth();
    let reveals = |subscript: &Expr, iterator: usize| {
        subscript.is_affine() && iterators().all(|it| subscript.uses_iterator(it) == (it == iterator))
    };
    access.is_exact() && iterators().all(|own| access.subscripts.iter().flatten().any(|it| reveals(it, own)))
}

#[cfg(test)]
mod tests {
    use crate::sketch::sketch;

    fn pairs(body: &str) -> Vec<String> {
        let scop = sketch(&format!("for i in 1..N {{ for j in 1..N {{ {body} }} }}"));
        scop.in_place_pairs().iter().map(|it| format!("{} {}", scop[it[0]].name, scop[it[1]].name)).collect()
    }

    #[test]
    fn only_an_input_that_is_read_at_the_written_cell_may_be_the_output() {
        assert_eq!(pairs("R[i][j] = V[i][j] + U[i][j] + U[i][j - 1];"), ["R V"]);
        assert!(pairs("R[i][j] = V[j][i];").is_empty());
        assert!(pairs("R[i][j] = V[i][j] + R[i - 1][j];").is_empty());
        assert!(pairs("R[i][j] = V[i][j]; S[i][j] = V[i][j];").is_empty());
        assert!(pairs("r[i] = v[i] + U[i][j];").is_empty());
        assert!(pairs("r[i + j] = v[i + j];").is_empty());
    }
}
