// A five-point average, from A to B and back in each step
//! arrays = { A = "n, n", B = "n, n" }
//! operations = "10 * steps * n * n"
//! large = { steps = 500, n = 1300 }
//! quick = { steps = 40, n = 700 }
#last = affine_map<()[n] -> (n - 1)>
func.func @jacobi_2d(%steps: index, %n: index, %A: memref<?x?xf64>, %B: memref<?x?xf64>) {
  %fifth = arith.constant 0.2 : f64
  affine.for %t = 0 to %steps {
    affine.for %i = 1 to #last()[%n] {
      affine.for %j = 1 to #last()[%n] {
        %centre = affine.load %A[%i, %j] : memref<?x?xf64>
        %west = affine.load %A[%i, %j - 1] : memref<?x?xf64>
        %east = affine.load %A[%i, %j + 1] : memref<?x?xf64>
        %south = affine.load %A[%i + 1, %j] : memref<?x?xf64>
        %north = affine.load %A[%i - 1, %j] : memref<?x?xf64>
        %sum2 = arith.addf %centre, %west : f64
        %sum3 = arith.addf %sum2, %east : f64
        %sum4 = arith.addf %sum3, %south : f64
        %sum5 = arith.addf %sum4, %north : f64
        %average = arith.mulf %fifth, %sum5 : f64
        affine.store %average, %B[%i, %j] : memref<?x?xf64>
      }
    }
    affine.for %i = 1 to #last()[%n] {
      affine.for %j = 1 to #last()[%n] {
        %centre = affine.load %B[%i, %j] : memref<?x?xf64>
        %west = affine.load %B[%i, %j - 1] : memref<?x?xf64>
        %east = affine.load %B[%i, %j + 1] : memref<?x?xf64>
        %south = affine.load %B[%i + 1, %j] : memref<?x?xf64>
        %north = affine.load %B[%i - 1, %j] : memref<?x?xf64>
        %sum2 = arith.addf %centre, %west : f64
        %sum3 = arith.addf %sum2, %east : f64
        %sum4 = arith.addf %sum3, %south : f64
        %sum5 = arith.addf %sum4, %north : f64
        %average = arith.mulf %fifth, %sum5 : f64
        affine.store %average, %A[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return
}
