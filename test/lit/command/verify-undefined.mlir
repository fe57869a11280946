// An original that does something undefined is no reference, interpreted or compiled.
// RUN: kiln opt %s --verify --no-thresholds -o %t 2>&1 | FileCheck %s --check-prefixes=CHECK,SHORT --implicit-check-not=error
// RUN: kiln opt %s --verify --verify-steps 2000 --no-thresholds -o %t 2>&1 | FileCheck %s --implicit-check-not=error

// CHECK: :[[@LINE+4]]:3: warning: not verified:
// SHORT-SAME: no defined result
func.func @poison(%A: memref<64x64xf64>, %sums: memref<64xf64>) {
  %nothing = ub.poison : f64
  affine.for %i = 0 to 64 {
    %sum = affine.for %j = 0 to 64 iter_args(%so_far = %nothing) -> f64 {
      %a = affine.load %A[%i, %j] : memref<64x64xf64>
      %next = arith.addf %a, %so_far : f64
      affine.yield %next : f64
    }
    affine.store %sum, %sums[%i] : memref<64xf64>
  }
  return
}

// CHECK: :[[@LINE+3]]:3: warning: not verified:
// SHORT-SAME: the original fails
func.func @overrun(%A: memref<64x64xf64>, %B: memref<64x64xf64>) {
  affine.for %j = 0 to 64 {
    affine.for %i = 0 to 64 {
      %a = affine.load %A[%i + 64, %j] : memref<64x64xf64>
      affine.store %a, %B[%i, %j] : memref<64x64xf64>
    }
  }
  return
}
