// The second statement needs what the first wrote one iteration earlier.
//! arrays = { X = "n", Y = "n", Z = "n" }
func.func @reindexing(%n: index, %X: memref<?xf64>, %Y: memref<?xf64>, %Z: memref<?xf64>) {
  affine.for %i = 1 to %n {
    %z = affine.load %Z[%i] : memref<?xf64>
    affine.store %z, %Y[%i] : memref<?xf64>
    %y = affine.load %Y[%i - 1] : memref<?xf64>
    affine.store %y, %X[%i] : memref<?xf64>
  }
  return
}
