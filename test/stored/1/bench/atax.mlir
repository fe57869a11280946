// y = transpose(A) * (A * x)
//! arrays = { A = "m, n", x = "n", y = "n", t = "m" }
//! operations = "4 * m * n"
//! large = { m = 1900, n = 2100 }
//! quick = { m = 950, n = 1050 }
func.func @atax(%m: index, %n: index, %A: memref<?x?xf64>, %x: memref<?xf64>, %y: memref<?xf64>, %t: memref<?xf64>) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to %n {
    affine.store %zero, %y[%i] : memref<?xf64>
  }
  affine.for %i = 0 to %m {
    affine.store %zero, %t[%i] : memref<?xf64>
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<?x?xf64>
      %factor = affine.load %x[%j] : memref<?xf64>
      %partial = affine.load %t[%i] : memref<?xf64>
      %product = arith.mulf %a, %factor : f64
      %sum = arith.addf %partial, %product : f64
      affine.store %sum, %t[%i] : memref<?xf64>
    }
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<?x?xf64>
      %factor = affine.load %t[%i] : memref<?xf64>
      %partial = affine.load %y[%j] : memref<?xf64>
      %product = arith.mulf %a, %factor : f64
      %sum = arith.addf %partial, %product : f64
      affine.store %sum, %y[%j] : memref<?xf64>
    }
  }
  return
}
