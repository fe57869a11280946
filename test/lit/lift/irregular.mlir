// Loops of `scf` that end on data stay whole, inside one statement.
// RUN: kiln explain %s | FileCheck %s
// RUN: %same-results

// CHECK-LABEL: scop @counted 0
// CHECK: S0: {{.*}} = loop({{.*}}A[i][?]
// CHECK: parallelize(S{{.}}.i)
func.func @counted(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<?x?xi32>
      %low = arith.andi %a, %seven : i32
      %trips = arith.index_cast %low : i32 to index
      %end = arith.minsi %trips, %n : index
      %sum = scf.for %k = %zero to %end step %one iter_args(%so_far = %a) -> i32 {
        %term = memref.load %A[%i, %k] : memref<?x?xi32>
        %scaled = arith.muli %so_far, %seven : i32
        %next = arith.addi %scaled, %term : i32
        scf.yield %next : i32
      }
      affine.store %sum, %B[%i, %j] : memref<?x?xi32>
    }
  }
  return
}

// CHECK-LABEL: scop @halved 0
// CHECK: S0: {{.*}} = loop(A[i][j])
func.func @halved(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<?x?xi32>
      %rest, %bits = scf.while (%number = %a, %count = %zero) : (i32, i32) -> (i32, i32) {
        %goes_on = arith.cmpi ne, %number, %zero : i32
        scf.condition(%goes_on) %number, %count : i32, i32
      } do {
      ^bb0(%number: i32, %count: i32):
        %half = arith.shrui %number, %one : i32
        %more = arith.addi %count, %one : i32
        scf.yield %half, %more : i32, i32
      }
      affine.store %bits, %B[%i, %j] : memref<?x?xi32>
    }
  }
  return
}
