// X[i] needs Y[i - 1] and Y[i], which chains all iterations together until the loop is cut in two.
//! arrays = { X = "n", Y = "n", Z = "n" }
func.func @fission(%n: index, %X: memref<?xf64>, %Y: memref<?xf64>, %Z: memref<?xf64>) {
  affine.for %i = 1 to %n {
    %z = affine.load %Z[%i] : memref<?xf64>
    affine.store %z, %Y[%i] : memref<?xf64>
    %previous = affine.load %Y[%i - 1] : memref<?xf64>
    %current = affine.load %Y[%i] : memref<?xf64>
    %sum = arith.addf %previous, %current : f64
    affine.store %sum, %X[%i] : memref<?xf64>
  }
  return
}
