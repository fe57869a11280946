// B = alpha * transpose(A) * B, where A is lower triangular with ones on its diagonal
//! arrays = { A = "m, m", B = "m, n" }
//! values = { alpha = 1.5 }
//! operations = "m * m * n"
//! large = { m = 1000, n = 1200 }
//! quick = { m = 400, n = 480 }
#next = affine_map<(i) -> (i + 1)>
func.func @trmm(%m: index, %n: index, %alpha: f64, %A: memref<?x?xf64>, %B: memref<?x?xf64>) {
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      affine.for %k = #next(%i) to %m {
        %a = affine.load %A[%k, %i] : memref<?x?xf64>
        %below = affine.load %B[%k, %j] : memref<?x?xf64>
        %b = affine.load %B[%i, %j] : memref<?x?xf64>
        %product = arith.mulf %a, %below : f64
        %sum = arith.addf %b, %product : f64
        affine.store %sum, %B[%i, %j] : memref<?x?xf64>
      }
      %total = affine.load %B[%i, %j] : memref<?x?xf64>
      %scaled = arith.mulf %alpha, %total : f64
      affine.store %scaled, %B[%i, %j] : memref<?x?xf64>
    }
  }
  return
}
