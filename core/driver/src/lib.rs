//! The stages from a host's regions to new loops, in order. Nothing here knows which host that is.

mod fallback;
mod generate;
mod message;
mod model;
mod options;
mod plan;
mod prediction;
mod remarks;
mod script_file;
mod scripts;
mod workers;

pub use fallback::Optimizer;
pub use generate::{Failure, Job, generate};
pub use message::{Message, Severity, Site};
pub use model::Model;
pub use options::{Options, strategy_named};
pub use plan::{Author, Candidate, Circumstances, Plan, Refusal, RegionPlan, TOO_SMALL, Verdict};
pub use prediction::{Estimate, Prediction};
pub use script_file::ScriptFile;
pub use scripts::{headers, rehearse};
pub use workers::Workers;

use kiln_clay::Source;

/// Gives each region a checked script, or a reason to stay as it is. [`generate`] then carries those scripts out:
/// it plans their loops, has the host write them, and settles for plainer scripts where either fails.
///
/// The candidates come from [`kiln_scop::find_regions`]. `source` says which functions a C or C++ file has.
pub fn decide(candidates: Vec<Candidate>, source: Option<&Source>, options: &Options) -> Plan {
    let mut plan = Plan::default();
    scripts::assign(&mut plan, candidates, source, options);
    scripts::set_aside(&mut plan);
    scripts::check(&mut plan, options);
    fallback::schedule(&mut plan, options);
    plan
}
