// Steps, several bounds, conditions and divisions.
// RUN: kiln explain %s | FileCheck %s
// RUN: %same-results

func.func @steps(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = 1 to %n step 3 {
    affine.for %j = max affine_map<(i) -> (i - 4, 2)>(%i) to min affine_map<(i)[n] -> (i + 9, n)>(%i)[%n] step 2 {
      %0 = affine.load %A[%i - 1, %j] : memref<?x?xi32>
      affine.store %0, %B[%i, %j] : memref<?x?xi32>
    }
  }
  return
}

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

func.func @divisions(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = -7 to %n {
    %row = affine.apply affine_map<(i) -> (i floordiv 4 + 2)>(%i)
    %0 = affine.load %A[%row, %i mod 5] : memref<?x?xi32>
    affine.store %0, %A[%i ceildiv 3 + 2, %i mod 2] : memref<?x?xi32>
  }
  return
}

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
