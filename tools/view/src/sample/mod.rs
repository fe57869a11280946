//! A region at concrete sizes: its instances, the cells that they access, and their order under a schedule.

mod addresses;
pub mod census;
mod instances;
pub mod links;
mod order;
pub mod sizes;

use std::sync::Arc;

pub use addresses::Addresses;
use anyhow::Result;
pub use instances::Instances;
use kiln_scop::{Access, Scop};
pub use order::Order;

pub struct Sample {
    pub scop: Arc<Scop>,
    pub sizes: Vec<i64>,
    pub instances: Instances,
    pub addresses: Addresses,
    /// What is not as the user has asked.
    pub notes: Vec<String>,
}

impl Sample {
    /// With at most `span` values of each loop, and `most` instances.
    pub fn of(scop: &Arc<Scop>, sizes: &[i64], span: Option<i64>, most: usize) -> Result<Sample> {
        let instances = Instances::of(scop, sizes, span, most)?;
        let mut notes = Vec::new();
        if let Some(window) = instances.window {
            notes.push(format!("These loops are long, so only the first {window} values of each are shown."));
        }
        if !scop.context.holds(&[], sizes) {
            let names = kiln_math::Names { iterators: &[], parameters: &scop.parameters };
            notes.push(format!("A script applies only where {}.", scop.context.show(names)));
        }
        if instances.len() == 0 {
            notes.push("Nothing runs at these sizes.".to_owned());
        }
        let addresses = Addresses::of(scop, sizes, &instances);
        Ok(Sample { scop: scop.clone(), sizes: sizes.to_vec(), instances, addresses, notes })
    }

    /// Such as `B[2][3]`.
    pub fn show_cell(&self, access: &Access, instance: usize) -> String {
        let value = |it: &kiln_math::Expr| it.evaluate(self.instances.iterators(instance), &self.sizes);
        self.scop[access.array].show_numbered_cell(access.subscripts.iter().map(|it| it.as_ref().map(value)))
    }
}
