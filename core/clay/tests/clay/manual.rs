//! Runs the examples of `docs/language.md`. With `KILN_UPDATE_DOCS=1` it rewrites them to match.
//!
//! An example is a comment, `<!-- nest | earlier script -->`, and then a block of text: the loops, the script on
//! lines that start with `>`, and what that gives. A comment that starts with `openscop:` has declared storage.

use itertools::Itertools;
use kiln_clay::{Options, Outcome, Storage, parse, run};
use kiln_codegen::show;
use kiln_driver::Optimizer;
use kiln_scheduler::Strategy;
use kiln_scop::sketch::sketch;
use kiln_target::Machine;

use crate::run_text;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/language.md");
const OPENING: &str = " -->\n```text\n";

fn example(comment: &str, block: &str) -> String {
    let storage = if comment.starts_with("openscop:") { Storage::Declared } else { Storage::Managed };
    let comment = comment.trim_start_matches("openscop:");
    let (nest, earlier) = comment.split_once(" | ").unwrap_or((comment, ""));
    let lines = block.lines().filter_map(|line| line.strip_prefix("> ")).collect_vec();
    let optimizer = Optimizer {
        options: kiln_scheduler::Options { strategy: Strategy::SyncFree, machine: Machine::new(32) },
    };
    let (scop, options) = (sketch(nest), Options { storage, auto: Some(&optimizer), ..Options::default() });
    let loops = |outcome: &Outcome| show(&outcome.scop, &outcome.schedule).unwrap();

    let before = loops(&run_text(&scop, earlier, options).unwrap());
    let script = format!("{earlier}{}\n", lines.join("\n"));
    let outcome = parse(&script).and_then(|scripts| run(&scop, &scripts[0], options).map_err(|it| vec![it]));
    let after = match outcome {
        Ok(outcome) if outcome.printed.is_empty() => {
            let start =
                |it: &Outcome| it.when.iter().map(|it| format!("{}:\n", it.directive(&scop))).join("");
            outcome.versions().map(|it| start(it) + &loops(it)).join("")
        }
        Ok(outcome) => outcome.printed.join("\n"),
        Err(errors) => errors.iter().map(|error| error.render("my.clay", &script)).join(""),
    };
    format!("{before}\n> {}\n\n{}\n", lines.join("\n> "), after.trim_end())
}

#[test]
fn the_examples_show_what_happens() {
    let manual = std::fs::read_to_string(PATH).unwrap().replace("\r\n", "\n");
    let mut sections = manual.split("<!-- ");
    let mut updated = sections.next().unwrap().to_owned();
    for section in sections {
        if section.starts_with("not run: ") {
            updated += &format!("<!-- {section}");
            continue;
        }
        let (comment, rest) = section.split_once(OPENING).expect("a block of text follows each comment");
        let (block, prose) = rest.split_once("```").unwrap();
        let found = example(comment, block);
        assert!(
            found == block || std::env::var_os("KILN_UPDATE_DOCS").is_some(),
            "{block}\nis now\n\n{found}\nKILN_UPDATE_DOCS=1 accepts this"
        );
        updated += &format!("<!-- {comment}{OPENING}{found}```{prose}");
    }
    if updated != manual {
        std::fs::write(PATH, updated).unwrap();
    }
}
