//! New loops under gdb and perf.

use crate::{Folder, has};

const SOURCE: &str = "\
__attribute__((noinline)) void scale(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i][k] * b[k][j];
      c[i][j] = sum;
    }
}
double a[400][400], b[400][400], c[400][400];
int main(void) {
  for (volatile int t = 0; t < 30; t++)
    scale(400, c, a, b);
}
";

fn built() -> Folder {
    let folder = Folder::with(&[("main.c", SOURCE)]);
    // Debian 12's perf cannot read the lines of clang's DWARF 5.
    folder.kiln("cc -O2 -gdwarf-4 -fopenmp main.c -o p").quietly();
    folder
}

#[test]
fn gdb_stops_on_each_statement_of_the_new_loops() {
    let folder = built();
    for line in [6, 7] {
        let ran = folder
            .shell(&format!("gdb -nx -batch -ex 'break main.c:{line}' -ex run -ex 'bt 1' ./p"))
            .succeeds();
        let frame = ran.output.lines().find(|it| it.starts_with("#0")).unwrap_or(&ran.errors);
        has(frame, "scale.kiln0");
        has(frame, &format!(" at main.c:{line}"));
    }
}

#[test]
#[ignore = "it needs perf, and a kernel that lets it sample"]
fn perf_gives_the_samples_to_the_function_and_its_line() {
    let report = "perf report -q -i perf.data --stdio --dsos p --sort symbol,srcline";
    let ran = built()
        .shell(&format!("perf record -q -e cpu-clock:u -F 200 -o perf.data ./p && {report}"))
        .succeeds();
    let hottest = ran.output.lines().next().unwrap();
    has(hottest, "scale.kiln0");
    has(hottest, "main.c:6");
}

#[test]
fn a_carried_scalar_has_its_name_and_still_its_number() {
    let folder = Folder::with(&[("main.c", SOURCE)]);
    let script = folder.kiln("opt main.c --emit=script --functions scale").succeeds().output;
    has(&script, "S1: sum = sum + a[i][k] * b[k][j]");
    folder.kiln("cc -O2 -c main.c --emit-scripts out").quietly();
    has(&folder.shell("cat out/*").output, "S1: sum = sum + ");
    for name in ["sum", "t0"] {
        folder.write("f.clay", &format!("scop @scale 0 {{ id = get_array_id({name}); print(id); }}"));
        folder.kiln("cc -O2 -c main.c --script f.clay").succeeds();
    }
}
