//! Sends reads to a contiguous copy.

use itertools::Itertools;

use super::error::{Result, require};
use super::target::{Target, counted};

impl Target<'_> {
    /// For a step that removes the loop at `depth`.
    pub fn require_nothing_packed(&self, depth: usize) -> Result {
        for removed in self.pieces().map(|piece| &piece.dimensions[depth - 1]) {
            require!(
                removed.packed.is_empty(),
                "loop {} packs an array, so it cannot be removed",
                removed.name
            );
        }
        Ok(())
    }

    pub fn pack(mut self, array: &str, read: Option<usize>) -> Result {
        self.require_loop("pack")?;
        let (scop, depth) = (self.scop, self.depth());
        self.require_real_loops(depth)?;
        let statements = self.pieces().map(|piece| piece.statement).sorted().dedup();
        let mut reads = statements.flat_map(|id| scop.sites(id)).collect_vec();
        reads.retain(|site| !site.of(scop).is_write() && scop[site.of(scop).array].name == array);
        require!(!reads.is_empty(), "nothing in {} reads `{array}`", self.describe());
        if let Some(read) = read {
            let count = counted(reads.len(), "read");
            require!(
                (1..=reads.len()).contains(&read),
                "{} has {count} of `{array}`, counted from 1",
                self.describe()
            );
            reads = vec![reads[read - 1]];
        }
        for site in reads {
            let (id, access) = (site.statement, site.of(scop));
            require!(
                !access.conditional && access.is_exact(),
                "{} cannot be packed, since data decides which cells {} reads",
                scop.show_access(id, access),
                scop[id].name
            );
            // Equal reads go together, since only the first of them has dependences.
            let equal = scop[id].accesses.iter().positions(|other| other == access).collect_vec();
            for piece in self.pieces_mut().filter(|piece| piece.statement == id) {
                let packed = &mut piece.dimensions[depth - 1].packed;
                *packed = packed.iter().chain(&equal).copied().sorted().dedup().collect();
            }
        }
        Ok(())
    }
}
