//! Chooses among whole scripts by their predicted time. The original loops are candidate zero.
//!
//! `proposals` has the rules suggest a few, `samples` prices them at many sizes, and `conditions` says in a few
//! comparisons where one of them wins.

mod conditions;
mod proposals;
mod samples;

use itertools::{Itertools, izip};
use kiln_clay::{Script, When};
use kiln_scop::{Dependences, Inspection, Result, Scop};
use proposals::Proposal;
use samples::Samples;
pub use samples::typical_sizes;

use crate::Options;
use crate::borders::Start;
use crate::decision::{self, Decision, FallbackLevel};

const MOST_VERSIONS: usize = 3;
/// By how much a script has to be predicted to win: one that only adds threads, and any other.
const MARGINS: [f64; 2] = [1.15, 1.3];
/// How many times a shortfall from the margin counts, and again a loss. A loss costs a user's trust.
const SHORTFALL_WEIGHT: f64 = 2.0;
const LOSS_WEIGHT: f64 = 8.0;
/// The mean merit that repays building a version, and that each of its instructions adds.
const VERSION_PRICE: f64 = 0.02;
const INSTRUCTION_PRICE: f64 = 1.0 / 40_000.0;
/// How many times those are for a region with an inspector. Its prices are less sure, and so is its test's passing.
const INSPECTED_PRICE: f64 = 2.0;

/// What is known of how a region will run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outlook {
    pub has_threads: bool,
    /// The largest, if a run has shown them.
    pub sizes: Option<Vec<i64>>,
}

/// A proposal with the samples for which it is to run.
struct Version<'a> {
    proposal: &'a Proposal<'a>,
    when: When,
    holds: Vec<bool>,
    /// By sample.
    merits: Vec<f64>,
}

/// The script of each proposal, whatever its price.
pub fn candidates(
    scop: &Scop,
    dependences: &Dependences,
    options: &Options,
    outlook: &Outlook,
) -> Result<Vec<Script>> {
    let at = |level| {
        let starts = Start::all(scop, dependences, options, level);
        let samples = Samples::draw(scop, &starts[0], options, outlook)?;
        let script = |it: &Proposal| Ok(decision::script(scop, it.directives()?));
        proposals::all(&starts, options, &samples)?.iter().map(script).collect::<Result<_>>()
    };
    at(FallbackLevel::Full).or_else(|_| at(FallbackLevel::SourceOrder))
}

/// The versions that are worth their code, of those that `level` and the plainer ones propose.
pub fn choose(
    scop: &Scop,
    dependences: &Dependences,
    options: &Options,
    level: FallbackLevel,
    outlook: &Outlook,
) -> Result<Decision> {
    let starts = Start::all(scop, dependences, options, level);
    let samples = Samples::draw(scop, &starts[0], options, outlook)?;
    if samples.is_empty() {
        return Ok(Decision::LeaveAlone("it has too few iterations".to_owned()));
    }
    let proposals = proposals::all(&starts, options, &samples)?;
    let is_inspected = scop.arrays.iter().any(|it| it.inspection == Inspection::Subscripts);
    let (mut versions, surcharge) = (Vec::<Version>::new(), if is_inspected { INSPECTED_PRICE } else { 1.0 });
    while versions.len() < MOST_VERSIONS {
        let open =
            proposals.iter().filter(|it| !versions.iter().any(|taken| std::ptr::eq(taken.proposal, *it)));
        let open = open.filter(|it| it.supplement.is_none() || !versions.is_empty());
        let offers = open.cartesian_product([versions.len(), 0].into_iter().dedup());
        let offers =
            offers.map(|(proposal, place)| (offer(proposal, place, &versions, &samples, surcharge), place));
        // Of equal offers the plainest is last, and wins.
        match offers.max_by(|left, right| left.0.0.total_cmp(&right.0.0)) {
            Some(((profit, version), place)) if profit > 0.0 => versions.insert(place, version),
            _ => break,
        }
    }
    if versions.is_empty() {
        return Ok(Decision::LeaveAlone(match proposals.is_empty() {
            true => "no tiles, threads or vectors would make these loops faster".to_owned(),
            false => "no schedule is predicted to gain enough".to_owned(),
        }));
    }
    write(scop, &samples, &versions).map(Decision::Script)
}

/// What the proposal adds at this place among the versions, less its price.
fn offer<'a>(
    proposal: &'a Proposal<'a>,
    place: usize,
    versions: &[Version],
    samples: &Samples,
    surcharge: f64,
) -> (f64, Version<'a>) {
    let margin = MARGINS[usize::from(!proposal.only_adds_threads())];
    // Where a supplement only takes the place of the original loops, its weight lets it bear a few more shortfalls.
    let supplement = proposal.supplement.unwrap_or(1.0);
    let (of_gains, of_total) = if place == versions.len() { (supplement, 1.0) } else { (1.0, supplement) };
    let merit_of =
        |sample: usize, times: f64| merit(proposal.gains[sample], margin, times * samples.weights[sample]);
    let merits = (0..proposal.gains.len()).map(|it| merit_of(it, 1.0)).collect_vec();
    let added = |sample: usize| match versions.iter().position(|it| it.holds[sample]) {
        Some(earlier) if earlier < place => 0.0,
        Some(later) => merits[sample] - versions[later].merits[sample],
        None => merit_of(sample, of_gains),
    };
    let added = (0..merits.len()).map(added).collect_vec();
    let (when, holds) = conditions::fit(&samples.features, &added);
    let total = of_total * izip!(&added, &holds).filter(|it| *it.1).map(|it| it.0).sum::<f64>();
    let price =
        (VERSION_PRICE + INSTRUCTION_PRICE * proposal.code_size) * (1.0 + versions.len() as f64 / 2.0);
    (total / merits.len() as f64 - surcharge * price, Version { proposal, when, holds, merits })
}

/// Positive where the gain is past the margin.
fn merit(gain: f64, margin: f64, weight: f64) -> f64 {
    let beyond = logarithm(gain / margin);
    // Far past the margin, it matters less which one applies.
    let won = (3.0 * beyond).min(logarithm(gain) - logarithm(margin) / 3.0).max(0.0);
    weight * won + SHORTFALL_WEIGHT * beyond.min(0.0) + LOSS_WEIGHT * logarithm(gain).min(0.0)
}

/// Close to the natural one, whose last bits differ between maths libraries.
fn logarithm(number: f64) -> f64 {
    let root = number.sqrt().sqrt().sqrt().sqrt();
    32.0 * (root - 1.0) / (root + 1.0)
}

fn write(scop: &Scop, samples: &Samples, versions: &[Version]) -> Result<Script> {
    let mut whole = decision::script(scop, Vec::new());
    for Version { proposal, when, holds, .. } in versions {
        if versions.len() > 1 || *when != When::always() {
            let gains = izip!(&proposal.gains, holds).filter(|it| *it.1).map(|it| *it.0);
            let gains = gains.sorted_by(f64::total_cmp).collect_vec();
            let mut first = when.directive(&samples.source);
            first.reason = Some(format!("predicted: about {:.1}x", gains[gains.len() / 2]));
            whole.directives.push(first);
        }
        whole.directives.extend(proposal.directives()?);
        if *when == When::always() {
            break;
        }
    }
    Ok(whole)
}
