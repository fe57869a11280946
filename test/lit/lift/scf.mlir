// Loops of `scf` with affine bounds are regions too.
// RUN: kiln explain %s | FileCheck %s
// RUN: %same-results
// RUN: kiln opt %s --no-thresholds --verify=strict -o %t.out.mlir

// CHECK-LABEL: scop @counted 0
// CHECK: for (j = i; j < n; j++)
// CHECK-NEXT: S0: B[j][i] = A[i][j]
func.func @counted(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  scf.for %i = %zero to %n step %one {
    scf.for %j = %i to %n step %one {
      %a = memref.load %A[%i, %j] : memref<?x?xi32>
      memref.store %a, %B[%j, %i] : memref<?x?xi32>
    }
  }
  return
}

// CHECK-LABEL: scop @reduced 0
// CHECK: S1: {{.*}} - A[i][2*j]
func.func @reduced(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %three = arith.constant 3 : i32
  scf.parallel (%i) = (%zero) to (%n) step (%one) {
    %all = scf.parallel (%j) = (%zero) to (%n) step (%two) init (%three) -> i32 {
      %a = memref.load %A[%i, %j] : memref<?x?xi32>
      scf.reduce(%a : i32) {
      ^bb0(%so_far: i32, %term: i32):
        %scaled = arith.muli %so_far, %three : i32
        %next = arith.subi %scaled, %term : i32
        scf.reduce.return %next : i32
      }
    }
    memref.store %all, %B[%i, %zero] : memref<?x?xi32>
  }
  return
}

// A view of a tile is part of the subscripts.
// CHECK-LABEL: scop @tiled 0
// CHECK: S0: B[row][{{.*}}] = A[{{.*}}][row]
func.func @tiled(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  scf.forall (%row, %start) = (0, 0) to (%n, %n) step (1, 4) {
    %length = affine.min affine_map<(start)[n] -> (4, n - start)>(%start)[%n]
    %tile = memref.subview %B[%row, %start] [1, %length] [1, 1] : memref<?x?xi32> to memref<?xi32, strided<[1], offset: ?>>
    scf.for %j = %zero to %length step %one {
      %column = arith.addi %start, %j : index
      %a = memref.load %A[%column, %row] : memref<?x?xi32>
      memref.store %a, %tile[%j] : memref<?xi32, strided<[1], offset: ?>>
    }
  }
  return
}
