//! C, C++ and Fortran through the `kiln` command and the CMake package.

mod cc;
mod ccache;
mod choices;
mod cmake;
mod commands;
mod comments;
mod control;
mod debugging;
mod distributed;
mod files;
mod fortran;
mod manual;
mod packages;
mod profile;
mod scripts;
mod tune;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use kiln_harness::{ForTests, Toolchain};
use tempfile::TempDir;

const PRODUCT: &str = include_str!("../../../../cmake/sample/product.c");

/// Prints 8 * 2 * 3.
const MAIN: &str = "\
#include <stdio.h>
void product(int n, double *c, const double *a, const double *b);
int main(void) {
  static double a[64], b[64], c[64];
  for (int i = 0; i < 64; i++)
    a[i] = 2, b[i] = 3;
  product(8, c, a, b);
  printf(\"%g\\n\", c[9]);
}
";

/// Its path has a space, which every command must take.
struct Folder(TempDir);

struct Ran {
    status: Option<i32>,
    output: String,
    errors: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::with_prefix("kiln test").unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// Where `kiln` and its plugins have been built.
    fn parts() -> PathBuf {
        PathBuf::from(Toolchain::for_tests().kiln().get_program()).with_file_name("")
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, command: &mut Command) -> Ran {
        let ran = command.current_dir(self.0.path()).env("OMP_NUM_THREADS", "2").output().unwrap();
        let [output, errors] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: ran.status.code(), output, errors }
    }

    fn kiln(&self, arguments: &str) -> Ran {
        self.run(Toolchain::for_tests().kiln().args(arguments.split_whitespace()))
    }

    /// A line of bash, in which `kiln` is the one under test.
    fn shell(&self, line: &str) -> Ran {
        let path = format!("{}:{}", Folder::parts().display(), std::env::var("PATH").unwrap());
        self.run(Command::new("bash").args(["-eo", "pipefail", "-c", line]).env("PATH", path))
    }

    fn execute(&self, program: &str) -> String {
        self.run(&mut Command::new(self.path(program))).quietly()
    }
}

impl Ran {
    #[track_caller]
    fn succeeds(self) -> Ran {
        assert_eq!(self.status, Some(0), "{}{}", self.output, self.errors);
        self
    }

    /// The output of a run that succeeds without a warning.
    #[track_caller]
    fn quietly(self) -> String {
        assert_eq!(self.errors, "");
        self.succeeds().output
    }

    #[track_caller]
    fn fails_with(self, words: &str) {
        assert_eq!(self.status, Some(1), "{}", self.errors);
        has(&self.errors, words);
    }
}

#[track_caller]
fn has(text: &str, words: &str) {
    assert!(text.contains(words), "no `{words}` in:\n{text}");
}
