// Z += X * Y, for polynomials of degrees N and M
//! arrays = { Z = "N + M + 1", X = "N + 1", Y = "M + 1" }
//! large = { N = 30000, M = 30000 }
//! quick = { N = 5000, M = 5000 }
#inclusive = affine_map<()[last] -> (last + 1)>
func.func @polynomial(%N: index, %M: index, %Z: memref<?xf64>, %X: memref<?xf64>, %Y: memref<?xf64>) {
  affine.for %i = 0 to #inclusive()[%N] {
    affine.for %j = 0 to #inclusive()[%M] {
      %x = affine.load %X[%i] : memref<?xf64>
      %y = affine.load %Y[%j] : memref<?xf64>
      %z = affine.load %Z[%i + %j] : memref<?xf64>
      %product = arith.mulf %x, %y : f64
      %sum = arith.addf %z, %product : f64
      affine.store %sum, %Z[%i + %j] : memref<?xf64>
    }
  }
  return
}
