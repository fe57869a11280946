// Loops go by the source's names, unless a location says otherwise, and else by their depth.
// RUN: kiln opt %s --emit=script | FileCheck %s
// RUN: kiln opt - --emit=script < %s | FileCheck %s
// RUN: mlir-opt %s | kiln opt - --emit=script | FileCheck %s --check-prefix=PRINTED

// CHECK: # clear: grid[plane][row][column] = value
// PRINTED: # S0: arg0[i0][i1][i2] = arg1
func.func @names(%grid: memref<?x?x?xf32>, %value: f32) {
  affine.for %plane = 0 to 100 {
    affine.for %j = 0 to 100 {
      affine.for %0 = 0 to 100 {
        affine.store %value, %grid[%plane, %j, %0] : memref<?x?x?xf32> loc("clear")
      } loc("column")
    } loc("row")
  }
  return
}
