// A nine-point average in place. PolyBench's LARGE has this grid and 500 steps; 100 keep the run short.
//! arrays = { A = "n, n" }
//! operations = "9 * steps * n * n"
//! large = { steps = 100, n = 2000 }
//! quick = { steps = 20, n = 700 }
#last = affine_map<()[n] -> (n - 1)>
func.func @seidel_2d(%steps: index, %n: index, %A: memref<?x?xf64>) {
  %nine = arith.constant 9.0 : f64
  affine.for %t = 0 to %steps {
    affine.for %i = 1 to #last()[%n] {
      affine.for %j = 1 to #last()[%n] {
        %north_west = affine.load %A[%i - 1, %j - 1] : memref<?x?xf64>
        %north = affine.load %A[%i - 1, %j] : memref<?x?xf64>
        %north_east = affine.load %A[%i - 1, %j + 1] : memref<?x?xf64>
        %west = affine.load %A[%i, %j - 1] : memref<?x?xf64>
        %centre = affine.load %A[%i, %j] : memref<?x?xf64>
        %east = affine.load %A[%i, %j + 1] : memref<?x?xf64>
        %south_west = affine.load %A[%i + 1, %j - 1] : memref<?x?xf64>
        %south = affine.load %A[%i + 1, %j] : memref<?x?xf64>
        %south_east = affine.load %A[%i + 1, %j + 1] : memref<?x?xf64>
        %sum2 = arith.addf %north_west, %north : f64
        %sum3 = arith.addf %sum2, %north_east : f64
        %sum4 = arith.addf %sum3, %west : f64
        %sum5 = arith.addf %sum4, %centre : f64
        %sum6 = arith.addf %sum5, %east : f64
        %sum7 = arith.addf %sum6, %south_west : f64
        %sum8 = arith.addf %sum7, %south : f64
        %sum9 = arith.addf %sum8, %south_east : f64
        %average = arith.divf %sum9, %nine : f64
        affine.store %average, %A[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return
}
