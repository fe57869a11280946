// RUN: %opt %s --pass-pipeline='builtin.module(kiln-apply)' --split-input-file --verify-diagnostics | FileCheck %s

// A script starts a region of its own, and kiln-apply leaves the others alone.
// CHECK-LABEL: @second
// CHECK-NEXT: affine.for
// CHECK: vector.store
// CHECK: clay.applied
func.func @second(%A: memref<4096xf32>, %x: f32) {
  affine.for %i = 0 to 4096 {
    affine.store %x, %A[%i] : memref<4096xf32>
  }
  // expected-remark @below {{applied vectorize}}
  affine.for %i = 0 to 4096 {
    affine.store %x, %A[%i] {clay.name = "fill"} : memref<4096xf32>
  } {clay.script = #clay.script<vectorize(fill.i, 4)>}
  return
}

// -----
func.func @inner(%A: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    // expected-error @below {{`clay.script` belongs on the first of a region's outermost loops}}
    affine.for %j = 0 to 8 {
      affine.store %x, %A[%i, %j] : memref<8x8xf32>
    } {clay.script = #clay.script<reverse([0])>}
  }
  return
}

// -----
func.func @unmodelled() {
  // expected-error @below {{this loop cannot take a script: the call of `@unmodelled`}}
  affine.for %i = 0 to 8 {
    func.call @unmodelled() : () -> ()
  } {clay.script = #clay.script<reverse([0])>}
  return
}
