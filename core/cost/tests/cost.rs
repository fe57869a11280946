//! What any sound set of prices has to agree on.

use kiln_cost::{Demand, Estimator, Table, Unit, Writer};
use kiln_scop::sketch::sketch;
use kiln_scop::{Dependences, Scop};
use kiln_target::Machine;

const PRODUCT: &str = "for i in 0..N { for j in 0..N { for k in 0..N { C[i][j] += A[i][k] * B[k][j]; } } }";
const COLUMNS: &str = "for j in 0..M { for i in 0..N { B[i][j] = 2 * A[i][j]; } }";

/// An empty script stands for the original loops.
fn demand(scop: &Scop, script: &str, sizes: &[i64]) -> Demand {
    let writer = if script.is_empty() { Writer::Source } else { Writer::Kiln };
    let script = kiln_clay::parse(script).unwrap().pop().unwrap_or_default();
    let schedule = kiln_clay::run(scop, &script, Default::default()).unwrap().schedule;
    let dependences = Dependences::of(scop).unwrap();
    Estimator::new(scop, &dependences, &schedule, Machine::new(32), writer).unwrap().demand(sizes)
}

fn gain(nest: &str, script: &str, sizes: &[i64], threads: usize) -> f64 {
    let cycles = |script| demand(&sketch(nest), script, sizes).cycles(&Table::FITTED, threads);
    cycles("") / cycles(script)
}

#[test]
fn instances_are_counted_under_any_schedule() {
    let triangle = sketch("for i in 0..N { for j in 0..i { B[i][j] = A[j][i]; } }");
    for script in ["", "interchange(S0.i, j);", "tile(S0, [i, j], [32, 16]);", "skew(S0.j, i, -1);"] {
        assert_eq!(demand(&sketch(COLUMNS), script, &[70, 300]).instances, 21_000.0, "{script}");
        let share = demand(&triangle, script, &[1000]).instances / 499_500.0;
        assert!((0.95..1.05).contains(&share), "{script}: {share}");
    }
    assert_eq!(demand(&triangle, "", &[0]).instances, 0.0);
}

#[test]
fn each_loop_is_bound_by_its_own_unit() {
    let bottleneck = |nest, size| demand(&sketch(nest), "", &[size]).bottleneck(&Table::FITTED, 1);
    assert_eq!(bottleneck("for i in 0..N { s += x[i]; }", 1000), Unit::Latency);
    assert_eq!(bottleneck("for i in 0..N { y[i] = x[i]; }", 50_000_000), Unit::Memory);
    assert_eq!(bottleneck("for i in 0..N { y[i] = 1 / x[i]; }", 1000), Unit::Divider);
}

#[test]
fn a_sum_into_a_scalar_makes_its_terms_no_cheaper() {
    let cycles = |nest| demand(&sketch(nest), "", &[1000]).cycles(&Table::FITTED, 1);
    let terms = "1 / x[i] + 2 / y[i]";
    let [scalar, cell] = ["s", "z[0]"].map(|sum| format!("for i in 0..N {{ {sum} += {terms}; }}"));
    assert!(cycles(&scalar) > 0.9 * cycles(&cell));
}

#[test]
fn walking_along_rows_gains_unless_they_are_short() {
    assert!(gain(COLUMNS, "interchange(S0.j, i);", &[2000, 2000], 1) > 2.0);
    assert!(gain(COLUMNS, "interchange(S0.j, i);", &[1, 2000], 1) < 1.0);
}

#[test]
fn threads_gain_only_with_enough_work() {
    let threads = |size, count| gain(PRODUCT, "parallelize(S0.i);", &[size], count);
    assert!(threads(500, 4) > threads(500, 2) && threads(500, 2) > 1.4 && threads(500, 4) < 4.0);
    assert!(threads(500, 1) <= 1.0 && threads(6, 4) < 1.0);
}

#[test]
fn a_register_tile_gains_once_it_is_filled() {
    let script = "unroll_jam(S0.i, 4); vectorize(S0.j, 8);";
    assert!(gain(PRODUCT, script, &[64], 1) > 4.0);
    assert!(gain(PRODUCT, script, &[2], 1) < 1.0);
}

#[test]
fn a_store_that_may_alias_keeps_a_sum_out_of_its_register() {
    let apart = sketch("for i in 0..N { for j in 0..N { s[j] += A[i][j]; q[i] += A[i][j]; } }");
    let mut pointers = apart.clone();
    pointers.arrays.iter_mut().for_each(|it| it.may_alias = true);
    let ratio = |script| {
        let cycles = |scop| demand(scop, script, &[200]).cycles(&Table::FITTED, 1);
        cycles(&pointers) / cycles(&apart)
    };
    assert!(ratio("") > 1.5);
    assert_eq!(ratio("reorder(S0.j, [S1, S0]);"), 1.0);
}
