// The first loop writes Y backwards, and the second reads it forwards.
//! arrays = { X = "n", Y = "n", Z = "n" }
func.func @reversal(%n: index, %X: memref<?xf64>, %Y: memref<?xf64>, %Z: memref<?xf64>) {
  affine.for %i = 0 to %n {
    %value = affine.load %Z[%i] : memref<?xf64>
    affine.store %value, %Y[symbol(%n) - 1 - %i] : memref<?xf64>
  }
  affine.for %j = 0 to %n {
    %value = affine.load %Y[%j] : memref<?xf64>
    affine.store %value, %X[%j] : memref<?xf64>
  }
  return
}
