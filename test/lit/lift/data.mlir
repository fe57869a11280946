// Conditions and subscripts that depend on data, and views of one buffer.
// RUN: kiln explain %s | FileCheck %s
// RUN: %same-results

// CHECK-LABEL: scop @guarded 0
// CHECK: S0: if (t0) A[i][j] = 0
// CHECK-NEXT: S1: B[i][j] = t0 ? t1 / (t1 & 3) : 3
func.func @guarded(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<?x?xi32>
      %low = arith.andi %a, %three : i32
      %divides = arith.cmpi ne, %low, %zero : i32
      %0 = scf.if %divides -> i32 {
        affine.store %zero, %A[%i, %j] : memref<?x?xi32>
        %quotient = arith.divsi %a, %low : i32
        scf.yield %quotient : i32
      } else {
        scf.yield %three : i32
      }
      affine.store %0, %B[%i, %j] : memref<?x?xi32>
    }
  }
  return
}

// CHECK-LABEL: scop @selected 0
// CHECK: S0: B[i][j] = A[i][j] < B[i][j] ? A[i][j] : B[i][j]
func.func @selected(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<?x?xi32>
      %b = affine.load %B[%i, %j] : memref<?x?xi32>
      %less = arith.cmpi slt, %a, %b : i32
      %0 = arith.select %less, %a, %b : i32
      affine.store %0, %B[%i, %j] : memref<?x?xi32>
    }
  }
  return
}

// CHECK-LABEL: scop @scatter 0
// CHECK: S0: B[i][A[i][j] & 7] = A[i][j]
func.func @scatter(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  %mask = arith.constant 7 : i32
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<?x?xi32>
      %low = arith.andi %a, %mask : i32
      %bin = arith.index_cast %low : i32 to index
      memref.store %a, %B[%i, %bin] : memref<?x?xi32>
    }
  }
  return
}

// CHECK-LABEL: scop @views 0
// CHECK: S0: odd[i][j] = A[i][j]
func.func @views(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  %odd = memref.subview %A[0, 1] [%n, 20] [1, 2] : memref<?x?xi32> to memref<?x20xi32, strided<[?, 2], offset: 1>>
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 20 {
      %0 = affine.load %A[%i, %j] : memref<?x?xi32>
      affine.store %0, %odd[%i, %j] : memref<?x20xi32, strided<[?, 2], offset: 1>>
    }
  }
  return
}

// Past the limit of divisions, a subscript is computed and no longer analysed.
// CHECK-LABEL: scop @hashed 0
// CHECK: S0 -> S0: output on A, distance (0, 1..)
func.func @hashed(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %0 = affine.load %A[%i, ((%i * 37 - %j * 101) mod 1009 + (%j * 53 + %i) floordiv 97) mod 31 + (%j * 7 + %i * 11) mod 29] : memref<?x?xi32>
      affine.store %0, %A[%i, ((%j * 31 + %i * 103) mod 997 - (%i * 59 + %j) ceildiv 83) mod 23 + (%i * 5 + %j * 13) mod 37] : memref<?x?xi32>
    }
  }
  return
}

// So is one with few divisions that scatter its terms.
// CHECK-LABEL: scop @scattered 0
// CHECK: S0 -> S0: output on A, distance (0, 1..)
func.func @scattered(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %0 = affine.load %A[%i, ((%i * 37 + %j * 101) mod 1009 + (%j * 7 + %i * 11) mod 61) floordiv 64] : memref<?x?xi32>
      affine.store %0, %A[%i, ((%i * 31 + %j * 103) mod 997 + (%i * 5 + %j * 13) mod 67) floordiv 64] : memref<?x?xi32>
    }
  }
  return
}

// Loops over three lattices at once would take isl minutes, so the test stays in the body.
// CHECK-LABEL: scop @lattices 0
// CHECK: S0: if ({{.*}}) A[i][j] = 9
func.func @lattices(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  %nine = arith.constant 9 : i32
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      affine.if affine_set<(i, j) : ((i + j) mod 13 >= 2, (i + j) mod 7 >= 1, (i + 2 * j) mod 11 >= 3)>(%i, %j) {
        affine.store %nine, %A[%i, %j] : memref<?x?xi32>
      }
    }
  }
  return
}
