// Values that loops carry, or that a store overtakes between their load and their use.
// RUN: kiln explain %s | FileCheck %s
// RUN: %same-results

// CHECK-LABEL: scop @swap 0
// CHECK: T0: t0 = A[i][j]
// CHECK-NEXT: S0: A[i][j] = A[j][0]
// CHECK-NEXT: S1: A[j][0] = t0
func.func @swap(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<?x?xi32>
      %b = affine.load %A[%j, 0] : memref<?x?xi32>
      affine.store %b, %A[%i, %j] : memref<?x?xi32>
      affine.store %a, %A[%j, 0] : memref<?x?xi32>
    }
  }
  return
}

// CHECK-LABEL: scop @pivot 0
// CHECK: T0: t0 = A[i][0]
// CHECK-NEXT: for (j
// CHECK-NEXT: S0: A[i][j] -= t0
func.func @pivot(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = 0 to %n {
    %first = affine.load %A[%i, 0] : memref<?x?xi32>
    affine.for %j = 0 to %n {
      %0 = affine.load %A[%i, %j] : memref<?x?xi32>
      %1 = arith.subi %0, %first : i32
      affine.store %1, %A[%i, %j] : memref<?x?xi32>
    }
  }
  return
}

// CHECK-LABEL: scop @rotation 0
// CHECK: T0: t0 = p + A[i][0]
// CHECK-NEXT: S2: B[i][0] = q
// CHECK-NEXT: S3: p = q
// CHECK-NEXT: S4: q = t0
func.func @rotation(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  %one = arith.constant 1 : i32
  %r:2 = affine.for %i = 0 to %n iter_args(%p = %one, %q = %one) -> (i32, i32) {
    %0 = affine.load %A[%i, 0] : memref<?x?xi32>
    %1 = arith.addi %p, %0 : i32
    affine.store %q, %B[%i, 0] : memref<?x?xi32>
    affine.yield %q, %1 : i32, i32
  }
  affine.store %r#0, %B[0, 1] : memref<?x?xi32>
  affine.store %r#1, %B[0, 2] : memref<?x?xi32>
  return
}

// CHECK-LABEL: scop @total 0
// CHECK: S0: sum = 0
// CHECK-NEXT: for (i
// CHECK-NEXT: for (j
// CHECK-NEXT: S1: sum += A[i][j]
// CHECK-NEXT: for (i
// CHECK-NEXT: S2: B[i][i] = sum
func.func @total(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  %zero = arith.constant 0 : i32
  %total = affine.for %i = 0 to %n iter_args(%sum = %zero) -> i32 {
    %row = affine.for %j = 0 to %n iter_args(%part = %sum) -> i32 {
      %0 = affine.load %A[%i, %j] : memref<?x?xi32>
      %1 = arith.addi %part, %0 : i32
      affine.yield %1 : i32
    }
    affine.yield %row : i32
  }
  affine.for %i = 0 to %n {
    affine.store %total, %B[%i, %i] : memref<?x?xi32>
  }
  return
}

// CHECK-LABEL: scop @buffer 0
// CHECK: S0: row[-j + 7] = A[i][j]
// CHECK-NEXT: for (j
// CHECK-NEXT: S1: A[i][j] = row[j]
func.func @buffer(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = 0 to %n {
    %row = memref.alloc() : memref<8xi32>
    affine.for %j = 0 to 8 {
      %0 = affine.load %A[%i, %j] : memref<?x?xi32>
      affine.store %0, %row[7 - %j] : memref<8xi32>
    }
    affine.for %j = 0 to 8 {
      %0 = affine.load %row[%j] : memref<8xi32>
      affine.store %0, %A[%i, %j] : memref<?x?xi32>
    }
    memref.dealloc %row : memref<8xi32>
  }
  return
}
