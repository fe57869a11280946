// D = beta * D + (alpha * A * B) * C
//! arrays = { T = "ni, nj", A = "ni, nk", B = "nk, nj", C = "nj, nl", D = "ni, nl" }
//! values = { alpha = 1.5, beta = 1.2 }
//! operations = "2 * ni * nj * nk + 2 * ni * nl * nj"
//! large = { ni = 800, nj = 900, nk = 1100, nl = 1200 }
//! quick = { ni = 280, nj = 300, nk = 360, nl = 400 }
func.func @two_mm(%ni: index, %nj: index, %nk: index, %nl: index, %alpha: f64, %beta: f64,
                  %T: memref<?x?xf64>, %A: memref<?x?xf64>, %B: memref<?x?xf64>,
                  %C: memref<?x?xf64>, %D: memref<?x?xf64>) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to %ni {
    affine.for %j = 0 to %nj {
      affine.store %zero, %T[%i, %j] : memref<?x?xf64>
      affine.for %k = 0 to %nk {
        %a = affine.load %A[%i, %k] : memref<?x?xf64>
        %b = affine.load %B[%k, %j] : memref<?x?xf64>
        %t = affine.load %T[%i, %j] : memref<?x?xf64>
        %scaled = arith.mulf %alpha, %a : f64
        %product = arith.mulf %scaled, %b : f64
        %sum = arith.addf %t, %product : f64
        affine.store %sum, %T[%i, %j] : memref<?x?xf64>
      }
    }
  }
  affine.for %i = 0 to %ni {
    affine.for %j = 0 to %nl {
      %old = affine.load %D[%i, %j] : memref<?x?xf64>
      %scaled = arith.mulf %old, %beta : f64
      affine.store %scaled, %D[%i, %j] : memref<?x?xf64>
      affine.for %k = 0 to %nj {
        %t = affine.load %T[%i, %k] : memref<?x?xf64>
        %c = affine.load %C[%k, %j] : memref<?x?xf64>
        %d = affine.load %D[%i, %j] : memref<?x?xf64>
        %product = arith.mulf %t, %c : f64
        %sum = arith.addf %d, %product : f64
        affine.store %sum, %D[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return
}
