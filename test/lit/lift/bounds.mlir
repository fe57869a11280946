// Steps, several bounds, conditions and divisions.
// RUN: kiln explain %s | FileCheck %s
// RUN: %same-results

// CHECK-LABEL: scop @steps 0
// CHECK: for (j = 3*i - 3; j <= min(n - 1, 3*i + 9); j += 2)
// CHECK-NEXT: S0: B[3*i + 1][j] = A[3*i][j]
func.func @steps(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = 1 to %n step 3 {
    affine.for %j = max affine_map<(i) -> (i - 4, 2)>(%i) to min affine_map<(i)[n] -> (i + 9, n)>(%i)[%n] step 2 {
      %0 = affine.load %A[%i - 1, %j] : memref<?x?xi32>
      affine.store %0, %B[%i, %j] : memref<?x?xi32>
    }
  }
  return
}

// CHECK-LABEL: scop @conditions 0
// CHECK: if ((i + j) mod 3 == 0)
// CHECK-NEXT: S0: B[i][j] = A[i][j]
// CHECK-NEXT: else
// CHECK-NEXT: S1: B[j][i] = A[i][j]
func.func @conditions(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %0 = affine.load %A[%i, %j] : memref<?x?xi32>
      affine.if affine_set<(i, j) : (i - j >= 0, (i + j) mod 3 == 0)>(%i, %j) {
        affine.store %0, %B[%i, %j] : memref<?x?xi32>
      } else {
        affine.store %0, %B[%j, %i] : memref<?x?xi32>
      }
    }
  }
  return
}

// CHECK-LABEL: scop @divisions 0
// CHECK: S0: A[floor((i + 2) / 3) + 2][i - 2*floor(i / 2)] = A[floor(i / 4) + 2][i - 5*floor(i / 5)]
func.func @divisions(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = -7 to %n {
    %row = affine.apply affine_map<(i) -> (i floordiv 4 + 2)>(%i)
    %0 = affine.load %A[%row, %i mod 5] : memref<?x?xi32>
    affine.store %0, %A[%i ceildiv 3 + 2, %i mod 2] : memref<?x?xi32>
  }
  return
}

// CHECK-LABEL: scop @parallel 0
// CHECK: S0: sum = 0
// CHECK-NEXT: for (k = 0; k < n; k++)
// CHECK-NEXT: S1: sum += A[k][i + 2*j + 1]
func.func @parallel(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.parallel (%i, %j) = (0, 1) to (symbol(%n), 9) step (1, 2) {
    %sum = affine.parallel (%k) = (0) to (symbol(%n)) reduce ("addi") -> i32 {
      %0 = affine.load %A[%k, %i + %j] : memref<?x?xi32>
      affine.yield %0 : i32
    }
    affine.store %sum, %B[%i, %j] : memref<?x?xi32>
  }
  return
}

// CHECK-LABEL: scop @reductions 0
// CHECK: S0: t0 = 1
// CHECK-NEXT: S1: t1 = 0
// CHECK-NEXT: S2: t2 = -1
func.func @reductions(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  %r:3 = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("muli", "ori", "andi") -> (i32, i32, i32) {
    %0 = affine.load %A[%i, 0] : memref<?x?xi32>
    affine.yield %0, %0, %0 : i32, i32, i32
  }
  affine.store %r#0, %B[0, 0] : memref<?x?xi32>
  affine.store %r#1, %B[0, 1] : memref<?x?xi32>
  affine.store %r#2, %B[0, 2] : memref<?x?xi32>
  return
}

// CHECK-LABEL: scop @no_variables 0
// CHECK: S0: B[j][i] = A[j][i]
func.func @no_variables(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = 0 to %n {
    affine.parallel () = () to () {
      affine.for %j = 0 to %n {
        %0 = affine.load %A[%j, %i] : memref<?x?xi32>
        affine.store %0, %B[%j, %i] : memref<?x?xi32>
      }
    }
  }
  return
}
