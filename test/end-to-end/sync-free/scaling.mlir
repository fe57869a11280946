// Iteration j of the second loop needs only iteration i = j / 2 of the first.
//! arrays = { X = "2 * n", Y = "2 * n", Z = "2 * n" }
#twice = affine_map<()[n] -> (2 * n)>
func.func @scaling(%n: index, %X: memref<?xf64>, %Y: memref<?xf64>, %Z: memref<?xf64>) {
  affine.for %i = 0 to %n {
    %value = affine.load %Z[2 * %i] : memref<?xf64>
    affine.store %value, %Y[2 * %i] : memref<?xf64>
  }
  affine.for %j = 0 to #twice()[%n] {
    %value = affine.load %Y[%j] : memref<?xf64>
    affine.store %value, %X[%j] : memref<?xf64>
  }
  return
}
