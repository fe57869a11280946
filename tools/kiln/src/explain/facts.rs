//! What there is to say of a module. The field names are those of `--json`, which `docs/usage.md` lists.

use itertools::Itertools;
use kiln_driver::{Author, Plan, Prediction, Verdict};
use kiln_math::Expr;
use kiln_scop::{
    Access, DependenceKind, Dependences, Lifetime, Result, Schedule, Scop, StatementId, sets, with_budget,
};
use serde::Serialize;

use crate::job::{Job, place};

/// What isl may spend on one picture of the loops, or on one region's dependences.
const OPERATIONS: u64 = 20_000_000;

#[derive(Serialize)]
pub struct Explanation {
    pub regions: Vec<Region>,
    pub unmodelled: Vec<Unmodelled>,
    /// Whether the file is C or C++, whose single loops are not looked at.
    #[serde(skip)]
    pub is_raised: bool,
}

#[derive(Serialize)]
pub struct Unmodelled {
    pub location: String,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Region {
    pub function: String,
    pub index: usize,
    #[serde(skip)]
    pub header: String,
    pub location: String,
    /// Why it does not take in the next loop.
    pub ending: Option<String>,
    pub parameters: Vec<String>,
    pub statements: Vec<Statement>,
    /// `None` if they are over the budget.
    pub dependences: Option<Vec<Dependence>>,
    pub loops: String,
    pub decision: Decision,
    pub reason: Option<String>,
    pub steps: Vec<Step>,
    pub predictions: Vec<Prediction>,
}

#[derive(Serialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Automatic,
    Scripted,
    LeftAlone,
    Rejected,
}

#[derive(Serialize)]
pub struct Statement {
    pub name: String,
    pub location: Option<String>,
    pub text: String,
    pub loops: Vec<String>,
    pub domain: String,
    pub operations: usize,
    pub bytes: usize,
    /// Operations per byte, or `None` if no memory is touched.
    pub intensity: Option<f64>,
    pub reuse: Vec<Reuse>,
}

/// An access that touches one cell in all iterations of these loops.
#[derive(Serialize)]
pub struct Reuse {
    pub access: String,
    pub loops: Vec<String>,
}

#[derive(Serialize, Clone, PartialEq, Eq, Hash)]
pub struct Dependence {
    pub source: String,
    pub target: String,
    pub kind: &'static str,
    pub array: String,
    /// The least and the greatest distance in each loop around both.
    pub distances: Vec<(Option<i64>, Option<i64>)>,
    pub removable: bool,
}

#[derive(Serialize)]
pub struct Step {
    pub directive: String,
    pub reason: Option<String>,
    /// After every step of a user's script, and after the last of each version in an automatic one.
    pub loops: Option<String>,
}

impl Explanation {
    pub fn of(job: &Job, plan: &Plan) -> Explanation {
        let unmodelled = plan.refusals.iter().map(|refusal| Unmodelled {
            location: place(&refusal.site.location, &job.name),
            reason: refusal.reason.clone(),
        });
        Explanation {
            regions: plan.regions.iter().map(|it| region(job, it)).collect(),
            unmodelled: unmodelled.collect(),
            is_raised: job.misses.is_some(),
        }
    }
}

fn region(job: &Job, region: &kiln_driver::RegionPlan) -> Region {
    let (scop, is_automatic) = (&region.region.scop, region.author == Author::Scheduler);
    let (decision, reason, outcome) = match &region.verdict {
        Verdict::Transform(outcome) if is_automatic => (Decision::Automatic, None, Some(&**outcome)),
        Verdict::Transform(outcome) => (Decision::Scripted, None, Some(&**outcome)),
        Verdict::LeaveAlone(why) => (Decision::LeftAlone, Some(why.clone()), None),
        Verdict::Reject => (Decision::Rejected, None, None),
    };
    let rehearsal =
        (decision == Decision::Rejected).then(|| kiln_driver::rehearse(region, &job.options)).flatten();
    let steps = outcome.or(rehearsal.as_ref()).into_iter().flat_map(|outcome| {
        let steps = outcome.script.directives.iter().zip(&outcome.states).enumerate();
        steps.map(|(index, (directive, state))| Step {
            directive: directive.to_string(),
            reason: directive.reason.clone(),
            loops: (!directive.starts_version()
                && (!is_automatic
                    || outcome.script.directives.get(index + 1).is_none_or(|it| it.starts_version())))
            .then(|| loops(&state.scop, &state.schedule)),
        })
    });
    let header = region.script.header.as_ref().expect("a region's script has a header");
    Region {
        function: header.function.clone(),
        index: header.index,
        header: header.to_string(),
        location: place(&region.site.location, &job.name),
        ending: region.region.ending.clone(),
        parameters: scop.parameters.clone(),
        statements: scop.statement_ids().map(|id| statement(&region.region, id)).collect(),
        dependences: with_budget(OPERATIONS, || dependences(scop)).ok(),
        loops: loops(scop, &scop.original),
        steps: steps.collect(),
        predictions: region.predictions(),
        decision,
        reason,
    }
}

fn loops(scop: &Scop, schedule: &Schedule) -> String {
    let shown = with_budget(OPERATIONS, || kiln_codegen::show(scop, schedule));
    shown.unwrap_or_else(|why| format!("(not shown: {why})\n"))
}

fn statement(region: &kiln_scop::Region, id: StatementId) -> Statement {
    let (scop, statement) = (&region.scop, &region.scop[id]);
    let is_in_memory = |access: &&Access| {
        !(access.subscripts.is_empty() && matches!(scop[access.array].lifetime, Lifetime::Local { .. }))
    };
    let accesses = statement.accesses.iter().filter(is_in_memory);
    let bytes: usize = accesses.clone().map(|access| scop[access.array].element_bytes).sum();
    let reuse = accesses.filter_map(|access| {
        let subscripts = access.exact_subscripts()?;
        let unused =
            (0..statement.depth()).filter(|&depth| !subscripts.iter().any(|it| it.uses_iterator(depth)));
        let loops = unused.map(|depth| statement.iterators[depth].clone()).collect_vec();
        (!loops.is_empty()).then(|| Reuse { access: scop.show_access(id, access), loops })
    });
    let operations = statement.work.simple_operations + statement.work.slow_operations;
    Statement {
        name: statement.name.clone(),
        location: region.locations[id.0].as_ref().map(|it| it.to_string()),
        text: statement.text.clone(),
        loops: statement.iterators.clone(),
        domain: statement.domain.show(scop.names(id)),
        operations,
        bytes,
        intensity: (bytes > 0).then(|| operations as f64 / bytes as f64),
        reuse: reuse.unique_by(|reuse| reuse.access.clone()).collect(),
    }
}

fn dependences(scop: &Scop) -> Result<Vec<Dependence>> {
    let piece = |id| scop.original.pieces_of(id).next().expect("every statement is scheduled");
    let describe = |dependence: &kiln_scop::Dependence| {
        let (source, target) = (dependence.source, dependence.target);
        let distance = |depth| {
            let difference = Expr::iterator(scop[source].depth() + depth) - Expr::iterator(depth);
            sets::extremes(&dependence.constraints, &difference)
        };
        Ok(Dependence {
            source: scop[source].name.clone(),
            target: scop[target].name.clone(),
            kind: match dependence.kind {
                DependenceKind::Flow => "flow",
                DependenceKind::Anti => "anti",
                DependenceKind::Output => "output",
            },
            array: scop[dependence.array].name.clone(),
            distances: (0..piece(source).shared_loops(piece(target))).map(distance).collect::<Result<_>>()?,
            removable: dependence.removable,
        })
    };
    Dependences::of(scop)?.iter().map(describe).process_results(|all| all.unique().collect())
}
