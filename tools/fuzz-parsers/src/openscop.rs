//! OpenScop files.

use itertools::Itertools;
use kiln_model::openscop::{self, Region};
use kiln_testing::{Kinds, Random};

use crate::{last_line, saved_otherwise};

fn written(regions: &[Region]) -> String {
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
        assert_eq!(schedule, first.scop().original, "in\n{printed}");
    }
    true
}

/// The random nests of the property tests, some of them transformed.
pub fn seeds() -> Vec<String> {
    let seed = |number| {
        let mut random = Random::with_seed(number);
        let scop = kiln_testing::nest(&mut random);
        let mut schedule = scop.original.clone();
        for _ in 0..number % 4 {
            kiln_testing::step(
                &mut random,
                &scop,
                &mut schedule,
                [Kinds::Affine, Kinds::Pieces, Kinds::Tiles, Kinds::Marks][number as usize / 4 % 4],
            );
        }
        let text = openscop::export(&scop, &schedule);
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.map(|line| line.split_whitespace().join(" ") + "\n").collect::<String>()
    };
    let seeds = (0..60).map(seed).filter(|text| text.len() < 1500).collect_vec();
    let extended = seeds[0].replace("</OpenScop>", "<clay>\nfuse([0]);\n</clay>\n</OpenScop>\n").repeat(2);
    [seeds, vec![extended]].concat()
}
