//! Faults that an optimizer might have. The product has no switch for any of them.

use kiln_driver::Verdict;
use kiln_scop::Dependences;

use crate::{SCALE, WRONG, expect, generate, generate_with, spoil};

/// Carries out an illegal script as if the region had no dependences.
fn without_dependences(source: &str, script: &str) -> String {
    generate_with(source, script, |plan, options| {
        assert!(plan.has_errors(), "`{script}` is legal");
        plan.messages.clear();
        let mut outcome = kiln_driver::rehearse(&plan.regions[0], options).expect("the script can be run");
        outcome.dependences = Some(Dependences::default());
        plan.regions[0].verdict = Verdict::Transform(Box::new(outcome));
    })
}

const WAVE: &str = "
func.func @f(%n: index, %A: memref<?x?xf64>) {
  affine.for %i = 1 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i - 1, %j + 1] : memref<?x?xf64>
      affine.store %a, %A[%i, %j] : memref<?x?xf64>
    }
  }
  return
}";

#[test]
fn a_dropped_dependence_changes_a_cell() {
    expect(WAVE, &generate(WAVE, "parallelize(S0.j);"), &["verified"]);
    let interchanged = without_dependences(WAVE, "interchange(S0.i, j);");
    expect(WAVE, &interchanged, &[WRONG, "another value in `A[2][0]`", "last writes at old.mlir:6:7"]);
}

#[test]
fn a_dropped_dependence_makes_a_race() {
    let parallel = without_dependences(WAVE, "parallelize(S0.i);");
    expect(WAVE, &parallel, &[WRONG, "parallel loop reads `A[1][1]`, which another writes at new.mlir"]);
}

#[test]
fn a_dropped_dependence_changes_the_order_of_a_sum() {
    let sum = "
    func.func @f(%n: index, %A: memref<?xf64>, %S: memref<f64>) {
      affine.for %i = 0 to %n {
        %a = affine.load %A[%i] : memref<?xf64>
        %s = affine.load %S[] : memref<f64>
        %t = arith.addf %s, %a : f64
        affine.store %t, %S[] : memref<f64>
      }
      return
    }";
    expect(sum, &without_dependences(sum, "reverse(S0.i);"), &[WRONG, "another value in `S`"]);
    let free = sum.replace("%s, %a", "%s, %a fastmath<reassoc>");
    for script in ["reverse(S0.i);", "stripmine(S0.i, 16); parallelize(S0, 1); vectorize(S0.i, 4);"] {
        expect(&free, &generate(&free, script), &["verified"]);
    }
}

#[test]
fn a_tile_that_ends_one_off() {
    let with_edge = |last: &str| spoil(SCALE, "stripmine(S0.i, 256);", "constant 255 :", last);
    expect(SCALE, &with_edge("constant 254 :"), &[WRONG, "never write `B[255]`", "old.mlir:6:5"]);
    let update = SCALE.replace("%b, %B", "%b, %A");
    let twice = spoil(&update, "stripmine(S0.i, 256);", "constant 255 :", "constant 256 :");
    expect(&update, &twice, &[WRONG, "another value in `A[256]`"]);
}

#[test]
fn a_missing_overlap_test() {
    let apart = SCALE.replace("%B: memref<?xf64>", "%B: memref<?xf64> {llvm.noalias}");
    let untested = generate(&apart, "vectorize(S0.i, 4);");
    expect(&apart, &untested, &["verified"]);
    expect(SCALE, &generate(SCALE, "vectorize(S0.i, 4);"), &["verified"]);
    expect(SCALE, &untested, &[WRONG, "A at B -1", "another value in `B[1]`"]);
}

#[test]
fn a_temporary_that_threads_share() {
    let mirror = "
    func.func @f(%n: index, %A: memref<?x?xf64>) {
      %T = memref.alloc(%n) : memref<?xf64>
      affine.for %i = 0 to %n {
        affine.for %j = 0 to %n {
          %a = affine.load %A[%i, %j] : memref<?x?xf64>
          affine.store %a, %T[%j] : memref<?xf64>
        }
        affine.for %j = 0 to %n {
          %t = affine.load %T[symbol(%n) - 1 - %j] : memref<?xf64>
          affine.store %t, %A[%i, %j] : memref<?x?xf64>
        }
      }
      memref.dealloc %T : memref<?xf64>
      return
    }";
    let shared = spoil(mirror, "parallelize(S0.i);", "memref.atomic_rmw addi", "memref.atomic_rmw andi");
    expect(mirror, &shared, &[WRONG, "parallel loop writes `buffer[0][0]`, which another writes"]);
}

#[test]
fn a_mask_that_is_one_lane_off() {
    let with_lanes = |lanes: &str| spoil(SCALE, "vectorize(S0.i, 4);", "dense<[0, -1, -2, -3]>", lanes);
    expect(
        SCALE,
        &with_lanes("dense<[0, 0, -1, -2]>"),
        &[WRONG, "n = 1", "reads `A[1]`, outside its 1 cells"],
    );
    expect(SCALE, &with_lanes("dense<[0, -2, -3, -4]>"), &[WRONG, "n = 2", "never write `B[1]`"]);
}
