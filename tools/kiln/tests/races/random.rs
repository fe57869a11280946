//! Random loops, whose verdicts are compared with what they really touch when they are compiled and run.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use kiln_harness::{ForTests, Toolchain};

use crate::constructs;

/// With `LOG`, each access prints its loop, its iteration, its cell and whether it writes.
const PRELUDE: &str = r#"
#include <stdio.h>
float a[4096];
#ifdef LOG
#define READ(cell) printf("%d %d %d 0\n", loop, i, (int)(cell))
#define WRITE(cell) printf("%d %d %d 1\n", loop, i, (int)(cell))
#else
#define READ(cell) (void)(a[2048 + (cell)] + 1)
#define WRITE(cell) (a[2048 + (cell)] = 1)
#endif
static int least(int x, int y) { if (x < y) return x; return y; }
"#;

struct Writer {
    random: Rng,
    counters: Vec<String>,
}

impl Writer {
    fn pick<'a>(&mut self, words: &[&'a str]) -> &'a str {
        words[self.random.usize(..words.len())]
    }

    fn number(&mut self, depth: u32) -> String {
        if depth == 0 {
            let counter = self.random.choice(&self.counters).unwrap().clone();
            return self.pick(&[&counter, &counter, &counter, "k", "1", "2", "-3"]).to_owned();
        }
        let (left, right) = (self.number(depth - 1), self.number(0));
        match self.random.u8(0..12) {
            0..4 => format!("({left} {} {right})", self.pick(&["+", "-", "+", "*"])),
            4..6 => format!("({left} {})", self.pick(&["/ 2", "% 3", "& 3", ">> 1", "/ -3"])),
            6 => format!("least({left}, {right})"),
            7 => format!("({} ? {left} : {right})", self.condition()),
            8 => format!("(int)(({}){left} % 5)", self.pick(&["unsigned", "unsigned char", "size_t"])),
            _ => left,
        }
    }

    fn condition(&mut self) -> String {
        let test = format!("{} {} {}", self.number(1), self.pick(&["<", "==", "!=", ">="]), self.number(0));
        if self.random.u8(0..4) > 0 {
            test
        } else {
            format!("({test} {} {})", self.pick(&["&&", "||"]), self.condition())
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let counter = format!("j{}", self.counters.len());
        match self.random.u8(if depth == 0 { 0..5 } else { 0..10 }) {
            0..4 => format!(
                "{}({} * i + {});",
                self.pick(&["READ", "WRITE"]),
                self.pick(&["4", "9"]),
                self.number(2)
            ),
            4 => format!("k {} {};", self.pick(&["+=", "=", "-="]), self.number(1)),
            5 => {
                format!("if ({}) {} else {}", self.condition(), self.block(depth - 1), self.block(depth - 1))
            }
            6 => format!(
                "if ({}) {};",
                self.condition(),
                self.pick(&["continue", "break"][..self.counters.len().min(2)])
            ),
            kind => {
                let (from, to) =
                    (self.pick(&["0", "-1", "i % 2"]), self.pick(&["2", "3", "i - 1", "least(i, 2)"]));
                self.counters.push(counter.clone());
                let body = self.block(depth - 1);
                self.counters.pop();
                match kind {
                    7 => format!(
                        "for (int {counter} = {from}; {counter} <= {to}; {counter} += {}) {body}",
                        self.pick(&["1", "2"])
                    ),
                    8 => format!("for (int {counter} = {to}; {counter}-- > {from};) {body}"),
                    _ => format!("{{ int {counter} = {from}; do {body} while (++{counter} < {to}); }}"),
                }
            }
        }
    }

    fn block(&mut self, depth: u32) -> String {
        format!("{{ {} }}", (0..self.random.u8(1..4)).map(|_| self.statement(depth)).join(" "))
    }
}

fn log(text: &str) -> BTreeSet<(usize, i64, i64, bool)> {
    let folder = tempfile::tempdir().unwrap();
    let [source, program] = ["log.c", "log"].map(|name| folder.path().join(name));
    fs::write(&source, text).unwrap();
    assert!(
        Toolchain::for_tests()
            .llvm("clang")
            .args(["-DLOG", "-w", "-o"])
            .args([&program, &source])
            .status()
            .unwrap()
            .success()
    );
    let output = String::from_utf8(Command::new(program).output().unwrap().stdout).unwrap();
    let numbers = output.split_whitespace().map(|word| word.parse::<i64>().unwrap());
    numbers.tuples().map(|(number, i, cell, writes)| (number as usize, i, cell, writes == 1)).collect()
}

#[test]
fn verdicts_and_witnesses_agree_with_a_run() {
    const LOOPS: usize = 60;
    let seed = std::env::var("KILN_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut writer = Writer { random: Rng::with_seed(seed), counters: vec!["i".to_owned()] };
    let header =
        |writer: &mut Writer| writer.pick(&["0; i < 4; i++", "4; i > -3; i -= 2", "-1; i != 2; i++"]);
    let loops = (0..LOOPS)
        .map(|_| format!("for (int i = {}) {{ int k = 1; {} }}", header(&mut writer), writer.block(2)))
        .collect_vec();
    let body = loops.iter().map(|it| format!("loop++;\n#pragma omp parallel for\n{it}\n")).join("");
    let text = format!("{PRELUDE}int main(void) {{\nint loop = -1;\n{body}}}\n");

    let log = log(&text);
    let mut verdicts = Vec::new();
    for (number, found) in constructs("random.c", &text).into_iter().enumerate() {
        let own = log.iter().filter(|access| access.0 == number);
        let has_race =
            iproduct!(own.clone(), own).any(|(one, other)| one.1 != other.1 && one.2 == other.2 && one.3);
        let is_right = match found["verdict"].as_str().unwrap() {
            "race-free" => !has_race,
            "race" => {
                let cell =
                    found["cell"].as_str().unwrap().trim_matches(['a', '[', ']']).parse::<i64>().unwrap()
                        - 2048;
                let accesses = found["accesses"].as_array().unwrap().iter();
                let accesses = accesses.map(|it| {
                    (number, it["instance"][0]["value"].as_i64().unwrap(), cell, it["writes"] == true)
                });
                accesses.collect_tuple().is_some_and(|(one, other)| {
                    one.3 && one.1 != other.1 && log.contains(&one) && log.contains(&other)
                })
            }
            _ => true,
        };
        assert!(is_right, "{}\n{found}", loops[number]);
        verdicts.push(found["verdict"].as_str().unwrap().to_owned());
    }
    let counts = verdicts.iter().map(String::as_str).counts();
    println!("{counts:?}");
    assert!(verdicts.len() == LOOPS && counts["race"] >= 3 && counts["race-free"] >= LOOPS / 3, "{counts:?}");
}
