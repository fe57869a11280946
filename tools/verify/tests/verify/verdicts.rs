//! What the checker says when it cannot check, and what it must see through.

use crate::{SCALE, WRONG, expect, generate, spoil, verdicts};

const UNCHECKED: &str = "not verified";

#[test]
fn fixed_sizes_that_are_too_large_are_not_verified() {
    let large = SCALE.replace("to %n", "to 100000000").replace('?', "100000000");
    expect(&large, &generate(&large, "vectorize(S0.i, 4);"), &[UNCHECKED, "more than 16777216 steps"]);
}

#[test]
fn new_loops_that_never_run_are_not_verified() {
    let late = SCALE.replace("0 to %n", "1000000 to %n");
    expect(&late, &generate(&late, "reverse(S0.i);"), &[UNCHECKED, "ran in none of the calls"]);
}

#[test]
fn an_unknown_operation_in_the_new_loops_is_not_verified() {
    let fenced = spoil(SCALE, "reverse(S0.i);", "memref.store", "llvm.fence seq_cst\nmemref.store");
    expect(SCALE, &fenced, &[UNCHECKED, "cannot run `llvm.fence`"]);
}

#[test]
fn a_function_without_results_is_not_verified() {
    let dead = SCALE.replace(", %B: memref<?xf64>) {", ") {\n%B = memref.alloc(%n) : memref<?xf64>");
    expect(&dead, &generate(&dead, "reverse(S0.i);"), &[UNCHECKED, "no defined result"]);
}

#[test]
fn a_function_that_is_left_alone_has_no_verdict() {
    assert_eq!(verdicts(SCALE, SCALE), "");
}

#[test]
fn a_call_sees_the_memory_that_it_is_given() {
    let shown = SCALE.replace(", %B: memref<?xf64>) {", ") {\n%B = memref.alloc(%n) : memref<?xf64>");
    let shown = shown.replace("return", "call @show(%B) : (memref<?xf64>) -> ()\nreturn");
    let shown = shown + "\nfunc.func private @show(memref<?xf64>)";
    let short = spoil(&shown, "stripmine(S0.i, 8);", "constant 7 :", "constant 6 :");
    expect(
        &shown,
        &short,
        &[WRONG, "operation at old.mlir:9:3 sees a value from unwritten memory", "`B[7]`"],
    );
}

#[test]
fn both_sides_of_a_condition_on_data_are_taken() {
    let store = "affine.store %b, %B[%i] : memref<?xf64>";
    let guarded =
        SCALE.replace(store, &format!("%c = arith.cmpf ogt, %b, %a : f64\nscf.if %c {{ {store} }}"));
    let masked = generate(&guarded, "vectorize(S0.i, 4);");
    expect(&guarded, &masked, &["verified"]);
    expect(&guarded, &generate(SCALE, "vectorize(S0.i, 4);"), &[WRONG, "which the original never does"]);
    expect(SCALE, &masked, &[WRONG, "never write"]);
}

#[test]
fn subscripts_may_come_from_memory() {
    let gather = "
    func.func @f(%n: index, %I: memref<?xi32>, %A: memref<8xf32>, %B: memref<?xf32>) {
      affine.for %i = 0 to %n {
        %k = affine.load %I[%i] : memref<?xi32>
        %at = arith.index_cast %k : i32 to index
        %a = memref.load %A[%at] : memref<8xf32>
        affine.store %a, %B[%i] : memref<?xf32>
      }
      return
    }";
    expect(gather, &generate(gather, "parallelize(S0.i);"), &["verified"]);
}

#[test]
fn rows_that_overlap_are_tried() {
    let rows = "
    func.func @f(%n: index, %x: memref<?xf32>, %A: memref<?x?xf32, strided<[?, 1]>> {llvm.noalias}) {
      affine.for %i = 0 to %n {
        affine.for %j = 0 to %n {
          %a = affine.load %x[%i] : memref<?xf32>
          affine.store %a, %A[%i, %j] : memref<?x?xf32, strided<[?, 1]>>
        }
      }
      return
    }";
    let untested = spoil(rows, "reverse(S0.i);", "arith.cmpi slt", "arith.cmpi ne");
    expect(rows, &untested, &[WRONG, "short strides"]);
}

#[test]
fn a_store_that_changes_nothing_may_be_left_out() {
    let idle = "
    func.func @f(%n: index, %S: memref<i32>) {
      %zero = arith.constant 0 : i32
      affine.for %i = 0 to %n {
        %s = affine.load %S[] : memref<i32>
        %t = arith.xori %s, %zero : i32
        affine.store %t, %S[] : memref<i32>
      }
      return
    }";
    expect(idle, &generate(idle, "parallelize(S0.i);"), &["verified"]);
}

#[test]
fn partial_sums_of_integers_may_wrap() {
    let sum = "
    func.func @f(%n: index, %A: memref<?xi32>, %S: memref<i32>) {
      affine.for %i = 0 to %n {
        %a = affine.load %A[%i] : memref<?xi32>
        %s = affine.load %S[] : memref<i32>
        %t = arith.addi %s, %a : i32
        affine.store %t, %S[] : memref<i32>
      }
      return
    }";
    let generated = generate(sum, "vectorize(S0.i, 4);");
    expect(sum, &generated, &["verified"]);
    let promise = |line: &str| match line.contains("arith.addi") {
        true => line.replace(" : i32", " overflow<nsw> : i32") + "\n",
        false => format!("{line}\n"),
    };
    expect(sum, &generated.lines().map(promise).collect::<String>(), &[WRONG, "from an overflow in `S`"]);
}

#[test]
fn functions_of_one_name_in_modules_without_names_are_kept_apart() {
    let both = format!("module {{ {SCALE} }} module {{ {} }}", SCALE.replace("mulf", "addf"));
    let generated = generate(&both, "scop @f 0 { vectorize(S0.i, 4); } scop @f 1 { parallelize(S0.i); }");
    let found = verdicts(&both, &generated);
    assert_eq!(found.lines().filter(|line| line.starts_with("verified")).count(), 2, "{found}");
}

#[test]
fn a_bound_that_cancels_out_of_the_model_may_still_wrap() {
    let stepped = "
    func.func @f(%far: index, %A: memref<31xf32>, %x: f32) {
      affine.for %i = affine_map<()[far] -> (far - 30)>()[%far] to affine_map<()[far] -> (far + 1)>()[%far] step 15 {
        affine.store %x, %A[%i - symbol(%far) + 30] : memref<31xf32>
      }
      return
    }";
    let unguarded = spoil(stepped, "unroll(S0.i, 2);", "-1099511627776 :", "-9223372036854775808 :");
    expect(stepped, &unguarded, &[WRONG, "far = -9223372036854775797"]);
}

#[test]
fn new_loops_that_idle_are_not_verified() {
    let generated = generate(SCALE, "reverse(S0.i);");
    let idle = "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n\
        %many = arith.constant 1000000000000 : index\nscf.for %idle = %zero to %many step %one { %unused = arith.addi %idle, %one : index }\nscf.for";
    expect(SCALE, &generated.replacen("scf.for", idle, 1), &[UNCHECKED, kiln_verify::IDLE]);
}

#[test]
fn buffers_that_no_machine_has_room_for_take_the_original_loops() {
    // Where `limit` is far below 0, nothing runs, but the copy of `A` would reach down to it.
    let limited = "
    func.func @f(%n: index, %A: memref<?x?xf64>) {
      %factor = arith.constant -8589934592 : index
      %limit = arith.muli %n, %factor : index
      affine.for %i = 2 to min affine_map<()[n, limit] -> (n, limit)>()[%n, %limit] {
        affine.for %j = -3 to %n {
          %a = affine.load %A[%i + 3, %j + 5] : memref<?x?xf64>
          %b = affine.load %A[%j + 3, %j + 3] : memref<?x?xf64>
          %c = arith.maximumf %a, %b : f64
          affine.store %c, %A[%i + 3, %j + 5] : memref<?x?xf64>
        }
      }
      return
    }";
    expect(limited, &generate(limited, "dimreorder([], A, [1, 0]);"), &[UNCHECKED, "ran in none"]);
}
