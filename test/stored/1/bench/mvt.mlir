// x1 += A * y1 and x2 += transpose(A) * y2
//! arrays = { x1 = "n", x2 = "n", y1 = "n", y2 = "n", A = "n, n" }
//! operations = "4 * n * n"
//! large = { n = 2000 }
//! quick = { n = 1000 }
func.func @mvt(%n: index, %x1: memref<?xf64>, %x2: memref<?xf64>, %y1: memref<?xf64>, %y2: memref<?xf64>,
               %A: memref<?x?xf64>) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<?x?xf64>
      %factor = affine.load %y1[%j] : memref<?xf64>
      %partial = affine.load %x1[%i] : memref<?xf64>
      %product = arith.mulf %a, %factor : f64
      %sum = arith.addf %partial, %product : f64
      affine.store %sum, %x1[%i] : memref<?xf64>
    }
  }
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%j, %i] : memref<?x?xf64>
      %factor = affine.load %y2[%j] : memref<?xf64>
      %partial = affine.load %x2[%i] : memref<?xf64>
      %product = arith.mulf %a, %factor : f64
      %sum = arith.addf %partial, %product : f64
      affine.store %sum, %x2[%i] : memref<?xf64>
    }
  }
  return
}
