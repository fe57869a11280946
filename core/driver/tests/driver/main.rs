//! The middle of Kiln on nests that are written as text, with no compiler running.

mod fallbacks;
mod search;

use std::fmt::Write;
use std::sync::Arc;

use kiln_driver::{Candidate, Options, Plan};
use kiln_nest::Nest;
use kiln_target::{Processor, Target};

fn options() -> Options {
    let features = vec!["+avx".into(), "+avx2".into()];
    Options::new(Target::new(Processor {
        triple: "x86_64".into(),
        features,
        threads: true,
        ..Default::default()
    }))
}

#[track_caller]
fn nest(name: &str) -> Nest {
    let path = format!("{}/tests/driver/nests/{name}.nest", env!("CARGO_MANIFEST_DIR"));
    kiln_nest::parse(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn decide(nest: Nest, options: &Options) -> Result<Plan, String> {
    let region = Arc::new(kiln_scop::extract(nest).map_err(|it| it.seen_from(None))?);
    let (site, circumstances) = Default::default();
    Ok(kiln_driver::decide(
        vec![Candidate {
            region,
            function: "f".into(),
            site,
            script: None,
            directives: Vec::new(),
            circumstances,
        }],
        None,
        options,
    ))
}

#[test]
fn nests_get_their_statements_and_scripts() {
    insta::glob!("nests/*.nest", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let nest = kiln_nest::parse(&text).unwrap();
        assert_eq!(nest.to_string(), text);
        let report = decide(nest, &options()).map_or_else(
            |why| format!("refused: {why}"),
            |plan| {
                let (planned, mut report) = (&plan.regions[0], String::new());
                let scop = &planned.region.scop;
                for id in scop.statement_ids() {
                    writeln!(report, "{}: {}", scop[id].name, scop[id].domain.show(scop.names(id))).unwrap();
                }
                report + &planned.script.to_string()
            },
        );
        insta::assert_snapshot!(report);
    });
}

#[test]
fn small_sizes_get_a_plainer_script_that_holds_for_all() {
    let planned = decide(nest("product"), &options()).unwrap().regions.remove(0);
    let model = kiln_driver::Model::of(&planned, &options()).unwrap();
    let script = |size| model.script_for(&vec![size; planned.region.scop.parameters.len()]).unwrap();
    assert_ne!(script(40).words(), script(4000).words());
    assert_eq!(script(40).fingerprint, planned.script.fingerprint);
}
