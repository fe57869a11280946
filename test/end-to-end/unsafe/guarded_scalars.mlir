// For loops without lanes, which LLVM then vectorizes. Nothing here is invalid where the source runs it.
func.func @converted(%n: index, %A: memref<403x403xf32>, %B: memref<403x403xf32>) {
  %nought = arith.constant 0.0 : f32
  %limit = arith.constant 120.0 : f32
  %none = arith.constant 0 : i32
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<403x403xf32>
      %positive = arith.cmpf ogt, %a, %nought : f32
      %small = arith.cmpf olt, %a, %limit : f32
      %fits = arith.andi %positive, %small : i1
      %whole = scf.if %fits -> i32 {
        %converted = arith.fptoui %a : f32 to i32
        scf.yield %converted : i32
      } else {
        scf.yield %none : i32
      }
      %b = arith.sitofp %whole : i32 to f32
      affine.store %b, %B[%i, %j] : memref<403x403xf32>
    }
  }
  return
}

// The remainder is computed in every iteration, but only a condition has a use for it.
func.func @remainder_of(%n: index, %A: memref<403x403xf32>, %B: memref<403x403xf32>) {
  %nought = arith.constant 0.0 : f32
  %seven = arith.constant 7.0 : f32
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<403x403xf32>
      %rest = arith.remf %seven, %a : f32
      %b = affine.load %B[%i, %j] : memref<403x403xf32>
      %positive = arith.cmpf ogt, %b, %nought : f32
      scf.if %positive {
        affine.store %rest, %B[%i, %j] : memref<403x403xf32>
      }
    }
  }
  return
}
