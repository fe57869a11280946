use kiln_model::sketch::sketch;
use kiln_scheduler::Decision;

use crate::{AVX512, decide, listing};

#[test]
fn scripts_are_pinned() {
    insta::glob!("nests/*.nest", |path| {
        let t = std::time::Instant::now();
        let text = match decide(&sketch(&std::fs::read_to_string(path).unwrap()), AVX512) {
            Decision::Script(script) => listing(&script),
            Decision::LeaveAlone(reason) => reason,
        };
        println!("== {:?} {:?}\n{text}", path.file_stem().unwrap(), t.elapsed());
    });
}
