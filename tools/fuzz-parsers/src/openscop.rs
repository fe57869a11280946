//! OpenScop files.

use itertools::{Itertools, iproduct, repeat_n};
use kiln_clay::Step;
use kiln_openscop::{self as openscop, Section};
use kiln_scop::sketch::sketch;
use kiln_scop::{Mark, Schedule, Scop, StatementId};
use kiln_testing::{Kinds, applied, nest_with_steps, samples};

use crate::{last_line, saved_otherwise};

fn written(regions: &[Section]) -> String {
    regions.iter().map(|region| region.write(region.scop(), &region.scop().original)).join("\n")
}

pub fn check(text: &str) -> bool {
    let regions = openscop::read(text);
    let outcome = regions.as_deref().map(written).map_err(Clone::clone);
    for other in saved_otherwise(text) {
        assert_eq!(openscop::read(&other).map(|regions| written(&regions)), outcome, "for {other:?}");
    }
    let (Ok(regions), Ok(printed)) = (&regions, &outcome) else {
        assert!(
            outcome
                .is_err_and(|error| (1..=last_line(text)).contains(&error.line) && !error.message.is_empty())
        );
        return false;
    };

    let again = openscop::read(printed).unwrap_or_else(|error| panic!("{error} in\n{printed}"));
    for (first, second) in regions.iter().zip_eq(&again) {
        // This fails unless the domains, the accesses and the code are the same.
        let schedule =
            second.schedule_for(first.scop()).unwrap_or_else(|error| panic!("{error} in\n{printed}"));
        assert_eq!(second.scop().parameters, first.scop().parameters);
        let (scop, original) = (first.scop(), &first.scop().original);
        assert!(schedule == *original || run(scop, &schedule) == run(scop, original), "in\n{printed}");
    }
    true
}

/// The instances near the origin, in their order, each with the marks of its loops. A timestamp has many spellings.
fn run(scop: &Scop, schedule: &Schedule) -> Vec<(StatementId, Vec<i64>, Vec<Mark>)> {
    let parameters = vec![3; scop.parameters.len()];
    let mut dated = Vec::new();
    for piece in schedule.pieces.iter().filter(|_| scop.context.holds(&[], &parameters)) {
        let statement = &scop[piece.statement];
        for point in repeat_n(-1..5, statement.depth()).multi_cartesian_product().take(2000) {
            if statement.domain.holds(&point, &parameters)
                && piece.conditions.iter().all(|it| it.holds(&point, &parameters))
            {
                let dimensions = piece.dimensions.iter().map(|it| it.expr.evaluate(&point, &parameters));
                let timestamp =
                    piece.position.iter().map(|&it| it as i64).interleave(dimensions).collect_vec();
                dated.push((
                    timestamp,
                    piece.statement,
                    point,
                    piece.dimensions.iter().map(|it| it.mark).collect(),
                ));
            }
        }
    }
    dated.sort_by(|one, other| (&one.0, &one.2).cmp(&(&other.0, &other.2)));
    dated.into_iter().map(|(_, statement, point, marks)| (statement, point, marks)).collect()
}

/// The random nests of the property tests, some of them transformed.
pub fn seeds() -> Vec<String> {
    let seed = |(nest, steps): (String, Vec<Step>)| {
        let scop = sketch(&nest);
        let text = openscop::export(&scop, &applied(&scop, &scop.original, &steps));
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.map(|line| line.split_whitespace().join(" ") + "\n").collect::<String>()
    };
    let sorts = iproduct!(0..4, [Kinds::Affine, Kinds::Pieces, Kinds::Tiles, Kinds::Marks]).enumerate();
    let cases =
        sorts.flat_map(|(sort, (most, kinds))| samples(nest_with_steps(most, kinds)).skip(4 * sort).take(4));
    let seeds = cases.map(seed).filter(|text| text.len() < 1500).collect_vec();
    let extended = seeds[0].replace("</OpenScop>", "<clay>\nfuse([0]);\n</clay>\n</OpenScop>\n").repeat(2);
    [seeds, vec![extended]].concat()
}
