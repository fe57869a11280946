// Upstream's folder takes `i` for a multiple of 3 here, and the inner bound for 2. The loops that Kiln leaves
// alone, and those that it falls back on, must be lowered as they are written.
// RUN: kiln run %s --no-opt | FileCheck %s
// RUN: kiln run %s | FileCheck %s
// CHECK: {{^}}5{{$}}

func.func @count(%n: index, %total: memref<i32>) {
  %one = arith.constant 1 : i32
  affine.for %i = -3 to %n step 2 {
    affine.for %j = 0 to affine_map<(i) -> ((2 * i - 1) mod 3)>(%i) {
      %old = affine.load %total[] : memref<i32>
      %new = arith.addi %old, %one : i32
      affine.store %new, %total[] : memref<i32>
    }
  }
  return
}

func.func @main() {
  %zero = arith.constant 0 : i32
  %n = arith.constant 7 : index
  %total = memref.alloca() : memref<i32>
  affine.store %zero, %total[] : memref<i32>
  call @count(%n, %total) : (index, memref<i32>) -> ()
  %result = affine.load %total[] : memref<i32>
  vector.print %result : i32
  return
}
