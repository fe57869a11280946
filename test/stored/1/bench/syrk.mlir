// The lower triangle of C = beta * C + alpha * A * transpose(A)
//! arrays = { C = "n, n", A = "n, m" }
//! values = { alpha = 1.5, beta = 1.2 }
//! operations = "n * n * m"
//! large = { n = 1200, m = 1000 }
//! quick = { n = 480, m = 400 }
#next = affine_map<(i) -> (i + 1)>
func.func @syrk(%n: index, %m: index, %alpha: f64, %beta: f64, %C: memref<?x?xf64>, %A: memref<?x?xf64>) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to #next(%i) {
      %c = affine.load %C[%i, %j] : memref<?x?xf64>
      %scaled = arith.mulf %c, %beta : f64
      affine.store %scaled, %C[%i, %j] : memref<?x?xf64>
    }
    affine.for %k = 0 to %m {
      affine.for %j = 0 to #next(%i) {
        %left = affine.load %A[%i, %k] : memref<?x?xf64>
        %right = affine.load %A[%j, %k] : memref<?x?xf64>
        %c = affine.load %C[%i, %j] : memref<?x?xf64>
        %scaled = arith.mulf %alpha, %left : f64
        %product = arith.mulf %scaled, %right : f64
        %sum = arith.addf %c, %product : f64
        affine.store %sum, %C[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return
}
