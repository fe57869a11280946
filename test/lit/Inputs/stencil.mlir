// Each cell needs the one above and to the right, so the two loops cannot simply be swapped.
func.func @stencil(%n: index, %A: memref<?x?xf64>) {
  affine.for %row = 1 to %n {
    affine.for %column = 0 to affine_map<()[n] -> (n - 1)>()[%n] {
      %0 = affine.load %A[%row - 1, %column + 1] : memref<?x?xf64>
      %1 = arith.addf %0, %0 : f64
      affine.store %1, %A[%row, %column] : memref<?x?xf64>
    }
  }
  return
}
