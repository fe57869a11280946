// A comparison that is the same in all lanes becomes a mask only by way of an integer. LLVM would otherwise compare a
// whole register, and raise an exception for a NaN that an earlier instruction has left in it.
// RUN: echo 'vectorize(S0.j, 4);' > %t.clay
// RUN: kiln opt %s --script %t.clay | FileCheck %s

// CHECK: %[[TRUTH:.*]] = arith.cmpf olt, {{.*}} : f64
// CHECK-NEXT: %[[NUMBER:.*]] = arith.extui %[[TRUTH]]
// CHECK-NEXT: arith.cmpi sgt, %[[NUMBER]]
func.func @f(%n: index, %A: memref<?xf64>, %B: memref<?x?xf64>) {
  %nought = arith.constant 0.0 : f64
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i] : memref<?xf64>
      %negative = arith.cmpf olt, %a, %nought : f64
      scf.if %negative {
        affine.store %a, %B[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return
}
