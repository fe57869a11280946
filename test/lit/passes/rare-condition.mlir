// Lanes skip a division that none of them needs.
// RUN: echo 'vectorize(S0.j, 4);' > %t.clay
// RUN: kiln opt %s --script %t.clay | FileCheck %s

// CHECK: arith.cmpf olt, {{.*}} : vector<4xf64>
// CHECK-NOT: arith.divf
// CHECK: scf.if
// CHECK-NOT: scf.{{if|for}}
// CHECK: arith.divf {{.*}} : vector<4xf64>
func.func @f(%A: memref<64x64xf64>) {
  %nought = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      %a = affine.load %A[%i, %j] : memref<64x64xf64>
      %negative = arith.cmpf olt, %a, %nought : f64
      scf.if %negative {
        %inverse = arith.divf %one, %a : f64
        affine.store %inverse, %A[%i, %j] : memref<64x64xf64>
      }
    }
  }
  return
}
