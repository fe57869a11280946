// Each column is a chain of its own.
//! arrays = { Z = "n, m" }
func.func @permutation(%n: index, %m: index, %Z: memref<?x?xf64>) {
  affine.for %i = 1 to %n {
    affine.for %j = 0 to %m {
      %value = affine.load %Z[%i - 1, %j] : memref<?x?xf64>
      affine.store %value, %Z[%i, %j] : memref<?x?xf64>
    }
  }
  return
}
