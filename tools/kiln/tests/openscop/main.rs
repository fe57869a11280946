//! `kiln clay` and `kiln chlore`, run as a user runs them.

mod bad_input;
mod commands;
mod corpus;
mod other_tools;
mod pluto;

use std::fs;
use std::process::Command;

use itertools::Itertools;
use kiln_openscop as openscop;
use kiln_scop::{Piece, Scop, sketch::sketch};

struct Run {
    succeeded: bool,
    output: String,
    errors: String,
}

/// Runs `kiln` in a fresh folder that holds these files.
fn kiln(arguments: &str, files: &[(&str, &str)]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_kiln"));
    let result = command.args(arguments.split(' ')).current_dir(&folder).output().unwrap();
    let [output, errors] = [result.stdout, result.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(matches!(result.status.code(), Some(0 | 1)) && !errors.contains("panicked"), "{errors}");
    Run { succeeded: result.status.success(), output, errors }
}

impl Run {
    #[track_caller]
    fn text(self) -> String {
        assert!(self.succeeded, "{}", self.errors);
        self.output
    }

    #[track_caller]
    fn refusal(self) -> String {
        assert!(!self.succeeded && self.output.is_empty(), "not refused:\n{}", self.output);
        self.errors
    }
}

fn clay(scop: &str, script: &str) -> Run {
    kiln("clay in.scop --script in.clay --no-check", &[("in.scop", scop), ("in.clay", script)])
}

fn chlore(from: &str, to: &str) -> Run {
    kiln("chlore from.scop to.scop", &[("from.scop", from), ("to.scop", to)])
}

fn exported(source: &str) -> String {
    let scop = sketch(source);
    openscop::export(&scop, &scop.original)
}

fn model(text: &str) -> Scop {
    openscop::read(text).unwrap()[0].scop().clone()
}

/// A script's lines without its comments.
fn directives(script: &str) -> Vec<&str> {
    script
        .lines()
        .map(|line| line.split('#').next().unwrap().trim())
        .filter(|line| !line.is_empty())
        .collect()
}

/// Each piece of each SCoP, such as `S0 [0, 0] (i) if i >= 3`.
fn pieces(text: &str) -> Vec<String> {
    let show = |scop: &Scop, piece: &Piece| {
        let names = scop.names(piece.statement);
        let dimensions = piece.dimensions.iter().map(|it| it.expr.show(names)).join(", ");
        let conditions =
            piece.conditions.iter().map(|it| format!(" if {}", it.show(names))).sorted().join("");
        format!("{} {:?} ({dimensions}){conditions}", scop[piece.statement].name, piece.position)
    };
    let regions = openscop::read(text).unwrap();
    let scops = regions.iter().map(openscop::Section::scop);
    scops.flat_map(|scop| scop.original.pieces.iter().map(|piece| show(scop, piece))).collect()
}
