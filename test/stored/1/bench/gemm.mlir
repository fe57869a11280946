// C = beta * C + alpha * A * B
//! arrays = { C = "ni, nj", A = "ni, nk", B = "nk, nj" }
//! values = { alpha = 1.5, beta = 1.2 }
//! operations = "2 * ni * nj * nk"
//! large = { ni = 1000, nj = 1100, nk = 1200 }
//! quick = { ni = 400, nj = 440, nk = 480 }
func.func @gemm(%ni: index, %nj: index, %nk: index, %alpha: f64, %beta: f64,
                %C: memref<?x?xf64>, %A: memref<?x?xf64>, %B: memref<?x?xf64>) {
  affine.for %i = 0 to %ni {
    affine.for %j = 0 to %nj {
      %c = affine.load %C[%i, %j] : memref<?x?xf64>
      %scaled = arith.mulf %c, %beta : f64
      affine.store %scaled, %C[%i, %j] : memref<?x?xf64>
    }
    affine.for %k = 0 to %nk {
      affine.for %j = 0 to %nj {
        %a = affine.load %A[%i, %k] : memref<?x?xf64>
        %b = affine.load %B[%k, %j] : memref<?x?xf64>
        %c = affine.load %C[%i, %j] : memref<?x?xf64>
        %scaled = arith.mulf %alpha, %a : f64
        %product = arith.mulf %scaled, %b : f64
        %sum = arith.addf %c, %product : f64
        affine.store %sum, %C[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return
}
