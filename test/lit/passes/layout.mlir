// Data directives on real IR keep the results, or are refused with the reason.
// RUN: kiln run %s --no-opt > %t.expected
// RUN: grep -q '[0-9]' %t.expected
// DEFINE: %{same} = kiln run %s --no-thresholds --script %t.clay | diff %t.expected -

// RUN: echo 'scop @f 0 { dimreorder([], A, [1,0]); }' > %t.clay
// RUN: %{same}

// RUN: echo 'scop @f 0 { dimreorder([], B, [1,0]); dimreorder([], T, [1,0]); auto(); }' > %t.clay
// RUN: %{same}

// RUN: echo 'scop @f 0 { p = add_array("P"); replace_array(y, p); datacopy(p, y, S1, true, S1); datacopy(y, p, S1, false, S1); fuse(S3.i); fuse(S1.i); parallelize(S1.i); }' > %t.clay
// RUN: %{same}

// RUN: echo 'scop @f 0 { block(S0, S1); vectorize(S0.i, 4); }' > %t.clay
// RUN: %{same}

// RUN: echo 'scop @f 0 { fuse(S0.i); fuse(S0.j); dimcontract([], T, 1); dimcontract([], T, 1); }' > %t.clay
// RUN: %{same}
// RUN: kiln opt %s --script %t.clay | FileCheck %s --check-prefix=CONTRACTED
// CONTRACTED: memref<1x1xi64>

// RUN: echo 'scop @f 0 { dimcontract([], T, 1); }' > %t.clay
// RUN: not kiln opt %s --script %t.clay 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: cannot lose that subscript

// RUN: echo 'scop @f 0 { context([1, 1, 0, -100]); reverse(S0.i); }' > %t.clay
// RUN: %{same}

// RUN: echo 'scop @f 0 { unroll(S1.i, 3); unroll(S1.j, 2); dimreorder([], A, [1,0]); pack(S0.i, A_copy); }' > %t.clay
// RUN: %{same}

func.func @f(%N: index, %M: index, %A: memref<?x?xi64>, %B: memref<?x?xi64>, %y: memref<?xi64>) {
  %T = memref.alloc(%N, %M) : memref<?x?xi64>
  affine.for %i = 0 to %N { affine.for %j = 1 to %M {
    %a = affine.load %A[%j, %i] : memref<?x?xi64>
    %b = affine.load %B[%i, %j - 1] : memref<?x?xi64>
    %s = arith.addi %a, %b : i64
    affine.store %s, %T[%i, %j] : memref<?x?xi64>
  } }
  affine.for %i = 0 to %N { affine.for %j = 1 to %M {
    %t = affine.load %T[%i, %j] : memref<?x?xi64>
    %b = affine.load %A[%i, %j] : memref<?x?xi64>
    %o = affine.load %y[%i] : memref<?xi64>
    %p = arith.muli %t, %b : i64
    %s = arith.addi %p, %o : i64
    affine.store %s, %y[%i] : memref<?xi64>
  } }
  memref.dealloc %T : memref<?x?xi64>
  affine.for %i = 0 to %N { affine.for %j = 0 to affine_map<(d)->(d)>(%i) {
    %b = affine.load %B[%i, %j] : memref<?x?xi64>
    %c = affine.load %B[%j, %i] : memref<?x?xi64>
    %s = arith.addi %c, %b : i64
    affine.store %s, %B[%i, %j] : memref<?x?xi64>
  } }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 37 : index
  %m = arith.constant 29 : index
  %k = arith.constant 31 : i64
  %z = arith.constant 0 : i64
  %A = memref.alloc(%n, %n) : memref<?x?xi64>
  %B = memref.alloc(%n, %n) : memref<?x?xi64>
  %y = memref.alloc(%n) : memref<?xi64>
  scf.for %i = %c0 to %n step %c1 { scf.for %j = %c0 to %n step %c1 {
    %a = arith.index_cast %i : index to i64
    %b = arith.index_cast %j : index to i64
    %c = arith.muli %a, %k : i64
    %d = arith.addi %c, %b : i64
    %e = arith.xori %d, %a : i64
    memref.store %d, %A[%i, %j] : memref<?x?xi64>
    memref.store %e, %B[%i, %j] : memref<?x?xi64>
    memref.store %e, %y[%i] : memref<?xi64>
  } }
  func.call @f(%n, %m, %A, %B, %y) : (index, index, memref<?x?xi64>, memref<?x?xi64>, memref<?xi64>) -> ()
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%h = %z) -> i64 {
    %q = scf.for %j = %c0 to %n step %c1 iter_args(%g = %h) -> i64 {
      %b = memref.load %B[%i, %j] : memref<?x?xi64>
      %v = memref.load %y[%i] : memref<?xi64>
      %a = arith.muli %g, %k : i64
      %s = arith.addi %a, %b : i64
      %t = arith.addi %s, %v : i64
      scf.yield %t : i64 }
    scf.yield %q : i64 }
  vector.print %r : i64
  return
}
