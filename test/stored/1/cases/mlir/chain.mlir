#map = affine_map<(d0, d1) -> (d0 * 1024 + d1)>
module {
  func.func private @clock() -> i64
  func.func @forward(%arg0: memref<1024x1024xf32>) -> memref<1024x1024xf32> attributes {no_inline} {
    %cst = arith.constant 3.500000e+00 : f32
    %cst_0 = arith.constant 2.500000e+00 : f32
    %cst_1 = arith.constant 1.500000e+00 : f32
    %cst_2 = arith.constant 5.000000e-01 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1024x1024xf32>
    affine.for %arg1 = 0 to 1024 {
      affine.for %arg2 = 0 to 1024 {
        %0 = affine.load %arg0[%arg1, %arg2] : memref<1024x1024xf32>
        %1 = arith.mulf %0, %cst_2 : f32
        affine.store %1, %alloc[%arg1, %arg2] : memref<1024x1024xf32>
      }
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<1024x1024xf32>
    affine.for %arg1 = 0 to 1024 {
      affine.for %arg2 = 0 to 1024 {
        %0 = affine.load %alloc[%arg1, %arg2] : memref<1024x1024xf32>
        %1 = arith.addf %0, %cst_1 : f32
        affine.store %1, %alloc_3[%arg1, %arg2] : memref<1024x1024xf32>
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<1024x1024xf32>
    affine.for %arg1 = 0 to 1024 {
      affine.for %arg2 = 0 to 1024 {
        %0 = affine.load %alloc_3[%arg1, %arg2] : memref<1024x1024xf32>
        %1 = arith.mulf %0, %cst_0 : f32
        affine.store %1, %alloc_4[%arg1, %arg2] : memref<1024x1024xf32>
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<1024x1024xf32>
    affine.for %arg1 = 0 to 1024 {
      affine.for %arg2 = 0 to 1024 {
        %0 = affine.load %alloc_4[%arg1, %arg2] : memref<1024x1024xf32>
        %1 = arith.addf %0, %cst : f32
        affine.store %1, %alloc_5[%arg1, %arg2] : memref<1024x1024xf32>
      }
    }
    memref.dealloc %alloc : memref<1024x1024xf32>
    memref.dealloc %alloc_3 : memref<1024x1024xf32>
    memref.dealloc %alloc_4 : memref<1024x1024xf32>
    return %alloc_5 : memref<1024x1024xf32>
  }
  func.func @main() {
    %c1048576 = arith.constant 1048576 : index
    %c1099511628211_i64 = arith.constant 1099511628211 : i64
    %c700000_i64 = arith.constant 700000 : i64
    %c1000000000_i64 = arith.constant 1000000000 : i64
    %cst = arith.constant 0.000000e+00 : f64
    %c0_i64 = arith.constant 0 : i64
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %cst_0 = arith.constant -1.000000e+00 : f32
    %cst_1 = arith.constant 3.05175781E-5 : f32
    %c16_i32 = arith.constant 16 : i32
    %c15_i32 = arith.constant 15 : i32
    %c1103515245_i32 = arith.constant 1103515245 : i32
    %c1_i32 = arith.constant 1 : i32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1024x1024xf32>
    affine.for %arg0 = 0 to 1024 {
      affine.for %arg1 = 0 to 1024 {
        %2 = affine.apply #map(%arg0, %arg1)
        %3 = arith.index_cast %2 : index to i32
        %4 = arith.addi %3, %c1_i32 : i32
        %5 = arith.muli %4, %c1103515245_i32 : i32
        %6 = arith.shrui %5, %c15_i32 : i32
        %7 = arith.xori %5, %6 : i32
        %8 = arith.muli %7, %c1103515245_i32 : i32
        %9 = arith.shrui %8, %c16_i32 : i32
        %10 = arith.uitofp %9 : i32 to f32
        %11 = arith.mulf %10, %cst_1 : f32
        %12 = arith.addf %11, %cst_0 : f32
        affine.store %12, %alloc[%arg0, %arg1] : memref<1024x1024xf32>
      }
    }
    %0 = call @clock() : () -> i64
    %1:3 = scf.while (%arg0 = %c1000000000_i64) : (i64) -> (i64, i64, f64) {
      %2 = func.call @clock() : () -> i64
      %3 = func.call @forward(%alloc) : (memref<1024x1024xf32>) -> memref<1024x1024xf32>
      %4 = func.call @clock() : () -> i64
      %collapse_shape = memref.collapse_shape %3 [[0, 1]] : memref<1024x1024xf32> into memref<1048576xf32>
      %5:2 = scf.for %arg1 = %c0 to %c1048576 step %c1 iter_args(%arg2 = %c0_i64, %arg3 = %cst) -> (i64, f64) {
        %10 = memref.load %collapse_shape[%arg1] : memref<1048576xf32>
        %11 = arith.bitcast %10 : f32 to i32
        %12 = arith.extui %11 : i32 to i64
        %13 = arith.xori %arg2, %12 : i64
        %14 = arith.muli %13, %c1099511628211_i64 : i64
        %15 = math.absf %10 : f32
        %16 = arith.extf %15 : f32 to f64
        %17 = arith.addf %arg3, %16 : f64
        scf.yield %14, %17 : i64, f64
      }
      %6 = arith.subi %4, %2 : i64
      %7 = arith.minsi %6, %arg0 : i64
      %8 = arith.subi %4, %0 : i64
      %9 = arith.cmpi slt, %8, %c700000_i64 : i64
      %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %3 : memref<1024x1024xf32> -> memref<f32>, index, index, index, index, index
      memref.dealloc %base_buffer : memref<f32>
      scf.condition(%9) %7, %5#0, %5#1 : i64, i64, f64
    } do {
    ^bb0(%arg0: i64, %arg1: i64, %arg2: f64):
      scf.yield %arg0 : i64
    }
    vector.print %1#1 : i64
    vector.print %1#2 : f64
    vector.print %1#0 : i64
    memref.dealloc %alloc : memref<1024x1024xf32>
    return
  }
}

