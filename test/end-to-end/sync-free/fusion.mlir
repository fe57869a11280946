// Iteration j of the second loop needs only iteration i = j of the first.
//! arrays = { X = "n", Y = "n", Z = "n" }
func.func @fusion(%n: index, %X: memref<?xf64>, %Y: memref<?xf64>, %Z: memref<?xf64>) {
  affine.for %i = 0 to %n {
    %value = affine.load %Z[%i] : memref<?xf64>
    affine.store %value, %Y[%i] : memref<?xf64>
  }
  affine.for %j = 0 to %n {
    %value = affine.load %Y[%j] : memref<?xf64>
    affine.store %value, %X[%j] : memref<?xf64>
  }
  return
}
