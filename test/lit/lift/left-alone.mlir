// What cannot be modelled passes through with a remark, and the nests inside and after it get their turn.
// RUN: %opt %s --pass-pipeline='builtin.module(kiln-optimize{thresholds=false})' --verify-diagnostics | FileCheck %s

func.func private @log(index)

// CHECK-LABEL: @call
// CHECK: affine.for
// CHECK-NEXT: call @log
// CHECK: clay.applied
func.func @call(%n: index, %A: memref<?x?xf32>, %x: f32) {
  // expected-remark @below {{loop left alone: the call of `@log` has effects that Kiln cannot model (line 13)}}
  affine.for %i = 0 to %n {
    func.call @log(%i) : (index) -> ()
    // expected-remark @below {{applied}}
    affine.for %j = 0 to %n {
      %0 = affine.load %A[%i, %j] : memref<?x?xf32>
      %1 = arith.mulf %0, %x : f32
      affine.store %1, %A[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// CHECK-LABEL: @others
// CHECK-NOT: clay.applied
func.func @others(%n: index, %A: memref<?xf32>, %x: f32, %T: memref<8xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>) {
  // expected-remark @below {{`memref.atomic_rmw` has effects}}
  affine.for %i = 0 to %n {
    %0 = memref.atomic_rmw addf %x, %A[%i] : (f32, memref<?xf32>) -> f32
  }
  // expected-remark @below {{a bound is not affine}}
  affine.for %i = 0 to affine_map<()[n] -> (n * n)>()[%n] {
    affine.store %x, %A[%i] : memref<?xf32>
  }
  // expected-remark @below {{is not strided}}
  affine.for %i = 0 to 8 {
    affine.store %x, %T[%i] : memref<8xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
  }
  // expected-remark @below {{it stores nothing}}
  affine.for %i = 0 to %n {
  }
  // expected-remark @below {{an `scf.for` has a variable step}}
  scf.for %i = %n to %n step %n {
  }
  // expected-remark @below {{`convert-linalg-to-affine-loops` makes loops of it}}
  linalg.fill ins(%x : f32) outs(%A : memref<?xf32>)
  return
}

// CHECK-LABEL: @lowered
// CHECK-NOT: clay.applied
llvm.func @lowered(%p: !llvm.ptr, %x: f32) {
  // expected-remark @below {{loop left alone: it is in `llvm.func`, and Kiln takes only the host's `func.func`}}
  affine.for %i = 0 to 1000 {
    affine.for %j = 0 to 1000 {
      llvm.store %x, %p : f32, !llvm.ptr
    }
  }
  llvm.return
}

gpu.module @device {
  func.func @helper(%A: memref<1000x1000xf32>, %x: f32) {
    // expected-remark @below {{loop left alone: it is in `gpu.module`}}
    affine.for %i = 0 to 1000 {
      affine.for %j = 0 to 1000 {
        affine.store %x, %A[%j, %i] : memref<1000x1000xf32>
      }
    }
    return
  }
}

// CHECK-LABEL: @masked_rows
// CHECK-NOT: clay.applied
func.func @masked_rows(%n: index, %M: memref<?xi1>, %A: memref<?x?xf32>, %x: f32) {
  // expected-remark @below {{loop left alone: a condition on data skips whole loops}}
  affine.for %i = 0 to %n {
    %m = affine.load %M[%i] : memref<?xi1>
    scf.if %m {
      affine.for %j = 0 to %n {
        affine.store %x, %A[%j, %i] : memref<?x?xf32>
      }
    }
  }
  return
}

// One side or the other always runs.
// CHECK-LABEL: @either_rows
// CHECK: clay.applied
func.func @either_rows(%n: index, %M: memref<?xi1>, %A: memref<?x?xf32>, %x: f32, %y: f32) {
  // expected-remark @below {{applied}}
  affine.for %i = 0 to %n {
    %m = affine.load %M[%i] : memref<?xi1>
    scf.if %m {
      affine.for %j = 0 to %n {
        affine.store %x, %A[%j, %i] : memref<?x?xf32>
      }
    } else {
      affine.for %j = 0 to %n {
        affine.store %y, %A[%j, %i] : memref<?x?xf32>
      }
    }
  }
  return
}
