// Prints a hash of both 64 x 64 arrays after the kernel has run, for n = 0, 1, 2, 5, 14 and 41.
func.func private @drive(%kernel: (index, memref<?x?xi32>, memref<?x?xi32>) -> ()) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %size = arith.constant 64 : index
  %A = memref.alloc(%size, %size) : memref<?x?xi32>
  %B = memref.alloc(%size, %size) : memref<?x?xi32>
  %seed = arith.constant 1 : i32
  scf.for %round = %c0 to %c6 step %c1 iter_args(%n = %c0) -> index {
    %a = func.call @scramble(%A, %seed, %c0) : (memref<?x?xi32>, i32, index) -> i32
    %b = func.call @scramble(%B, %a, %c0) : (memref<?x?xi32>, i32, index) -> i32
    func.call_indirect %kernel(%n, %A, %B) : (index, memref<?x?xi32>, memref<?x?xi32>) -> ()
    %half = func.call @scramble(%A, %seed, %c1) : (memref<?x?xi32>, i32, index) -> i32
    %hash = func.call @scramble(%B, %half, %c1) : (memref<?x?xi32>, i32, index) -> i32
    vector.print %hash : i32
    %triple = arith.muli %n, %c3 : index
    %less = arith.subi %triple, %c1 : index
    %next = arith.maxsi %less, %c1 : index
    scf.yield %next : index
  }
  return
}

// Fills the array with pseudo-random numbers, into which its old contents are mixed if %reads is 1.
func.func private @scramble(%A: memref<?x?xi32>, %seed: i32, %reads: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.constant 64 : index
  %cells = arith.constant 4096 : index
  %factor = arith.constant 1103515245 : i32
  %shift = arith.constant 13 : i32
  %mixes = arith.cmpi eq, %reads, %c1 : index
  %last = scf.for %cell = %c0 to %cells step %c1 iter_args(%state = %seed) -> i32 {
    %i = arith.divui %cell, %size : index
    %j = arith.remui %cell, %size : index
    %old = memref.load %A[%i, %j] : memref<?x?xi32>
    %term = arith.select %mixes, %old, %shift : i32
    %product = arith.muli %state, %factor : i32
    %high = arith.shrui %product, %shift : i32
    %folded = arith.xori %product, %high : i32
    %new = arith.addi %folded, %term : i32
    memref.store %new, %A[%i, %j] : memref<?x?xi32>
    scf.yield %new : i32
  }
  return %last : i32
}
