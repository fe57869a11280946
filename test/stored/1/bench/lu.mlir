// LU factorization in place, without pivoting
//! arrays = { A = "n, n" }
//! diagonally_dominant = ["A"]
//! operations = "2 * n * n * n / 3"
//! large = { n = 2000 }
//! quick = { n = 600 }
#same = affine_map<(i) -> (i)>
func.func @lu(%n: index, %A: memref<?x?xf64>) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to #same(%i) {
      affine.for %k = 0 to #same(%j) {
        %lower = affine.load %A[%i, %k] : memref<?x?xf64>
        %upper = affine.load %A[%k, %j] : memref<?x?xf64>
        %a = affine.load %A[%i, %j] : memref<?x?xf64>
        %product = arith.mulf %lower, %upper : f64
        %rest = arith.subf %a, %product : f64
        affine.store %rest, %A[%i, %j] : memref<?x?xf64>
      }
      %reduced = affine.load %A[%i, %j] : memref<?x?xf64>
      %pivot = affine.load %A[%j, %j] : memref<?x?xf64>
      %multiplier = arith.divf %reduced, %pivot : f64
      affine.store %multiplier, %A[%i, %j] : memref<?x?xf64>
    }
    affine.for %j = #same(%i) to %n {
      affine.for %k = 0 to #same(%i) {
        %lower = affine.load %A[%i, %k] : memref<?x?xf64>
        %upper = affine.load %A[%k, %j] : memref<?x?xf64>
        %a = affine.load %A[%i, %j] : memref<?x?xf64>
        %product = arith.mulf %lower, %upper : f64
        %rest = arith.subf %a, %product : f64
        affine.store %rest, %A[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return
}
