// No divisor is zero. Lanes past the end of a row are.
func.func @f(%n: index, %A: memref<?x?xi32>, %B: memref<?x?xi32>) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<?x?xi32>
      %k = arith.constant 1000 : i32
      %b = arith.floordivsi %k, %a : i32
      affine.store %b, %B[%i, %j] : memref<?x?xi32>
    }
  }
  return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %n = arith.constant 1001 : index
  %A = memref.alloc(%n, %n) : memref<?x?xi32>
  %B = memref.alloc(%n, %n) : memref<?x?xi32>
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      %u = arith.remui %j, %c7 : index
      %w = arith.addi %u, %c1 : index
      %v = arith.index_cast %w : index to i32
      memref.store %v, %A[%i, %j] : memref<?x?xi32>
      memref.store %v, %B[%i, %j] : memref<?x?xi32>
    }
  }
  func.call @f(%n, %A, %B) : (index, memref<?x?xi32>, memref<?x?xi32>) -> ()
  %zero = arith.constant 0 : i64
  %sum = scf.for %j = %c0 to %n step %c1 iter_args(%s = %zero) -> i64 {
    %r = memref.load %B[%c7, %j] : memref<?x?xi32>
    %x = arith.extsi %r : i32 to i64
    %t = arith.addi %s, %x : i64
    scf.yield %t : i64
  }
  vector.print %sum : i64
  %ok = arith.constant 0 : i32
  return %ok : i32
}
