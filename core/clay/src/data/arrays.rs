//! The arrays of a region, and where they are accessed.

use kiln_scop::{Array, ArrayId, Lifetime, Scop, Site};

/// One buffer of Kiln's for the whole region.
pub const OWNED: Lifetime = Lifetime::Local { depth: 0 };

pub fn is_taken(scop: &Scop, name: &str) -> bool {
    let iterators = scop.statements.iter().flat_map(|statement| &statement.iterators);
    scop.arrays
        .iter()
        .map(|array| array.alias.as_ref().unwrap_or(&array.name))
        .chain(&scop.parameters)
        .chain(iterators)
        .any(|it| it == name)
}

/// The array gets its shape from its first use.
pub fn add_array(scop: &mut Scop, name: String) -> ArrayId {
    scop.arrays.push(Array {
        name,
        alias: None,
        extents: Vec::new(),
        element_bytes: 8,
        contiguous: true,
        may_alias: false,
        lower_bounds: None,
        fresh_loops: 0,
        inspection: Default::default(),
        lifetime: OWNED,
    });
    ArrayId(scop.arrays.len() - 1)
}

pub fn sites(scop: &Scop, array: ArrayId) -> impl Iterator<Item = Site> + Clone {
    scop.statement_ids().flat_map(|id| scop.sites(id)).filter(move |site| site.of(scop).array == array)
}

pub fn show(scop: &Scop, site: Site) -> String {
    format!("{} in {}", scop.show_access(site.statement, site.of(scop)), scop[site.statement].name)
}
