#map = affine_map<(d0, d1) -> (d0 * 24 + d1)>
#map1 = affine_map<(d0, d1) -> (d0 * 144 + d1)>
module {
  func.func private @clock() -> i64
  func.func @forward(%arg0: memref<3136x24xf32>, %arg1: memref<24x144xf32>, %arg2: memref<144xf32>) -> memref<3136x144xf32> attributes {no_inline} {
    %cst = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<3136x144xf32>
    affine.for %arg3 = 0 to 3136 {
      affine.for %arg4 = 0 to 144 {
        affine.store %cst, %alloc[%arg3, %arg4] : memref<3136x144xf32>
      }
    }
    affine.for %arg3 = 0 to 3136 {
      affine.for %arg4 = 0 to 144 {
        affine.for %arg5 = 0 to 24 {
          %0 = affine.load %arg0[%arg3, %arg5] : memref<3136x24xf32>
          %1 = affine.load %arg1[%arg5, %arg4] : memref<24x144xf32>
          %2 = affine.load %alloc[%arg3, %arg4] : memref<3136x144xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc[%arg3, %arg4] : memref<3136x144xf32>
        }
      }
    }
    %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<3136x144xf32>
    affine.for %arg3 = 0 to 3136 {
      affine.for %arg4 = 0 to 144 {
        %0 = affine.load %alloc[%arg3, %arg4] : memref<3136x144xf32>
        %1 = affine.load %arg2[%arg4] : memref<144xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %alloc_0[%arg3, %arg4] : memref<3136x144xf32>
      }
    }
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<3136x144xf32>
    affine.for %arg3 = 0 to 3136 {
      affine.for %arg4 = 0 to 144 {
        %0 = affine.load %alloc_0[%arg3, %arg4] : memref<3136x144xf32>
        %1 = arith.maximumf %0, %cst : f32
        affine.store %1, %alloc_1[%arg3, %arg4] : memref<3136x144xf32>
      }
    }
    memref.dealloc %alloc : memref<3136x144xf32>
    memref.dealloc %alloc_0 : memref<3136x144xf32>
    return %alloc_1 : memref<3136x144xf32>
  }
  func.func @main() {
    %c451584 = arith.constant 451584 : index
    %c1099511628211_i64 = arith.constant 1099511628211 : i64
    %c700000_i64 = arith.constant 700000 : i64
    %c1000000000_i64 = arith.constant 1000000000 : i64
    %cst = arith.constant 0.000000e+00 : f64
    %c0_i64 = arith.constant 0 : i64
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c15839_i32 = arith.constant 15839 : i32
    %c7920_i32 = arith.constant 7920 : i32
    %cst_0 = arith.constant -1.000000e+00 : f32
    %cst_1 = arith.constant 3.05175781E-5 : f32
    %c16_i32 = arith.constant 16 : i32
    %c15_i32 = arith.constant 15 : i32
    %c1103515245_i32 = arith.constant 1103515245 : i32
    %c1_i32 = arith.constant 1 : i32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<3136x24xf32>
    affine.for %arg0 = 0 to 3136 {
      affine.for %arg1 = 0 to 24 {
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
        affine.store %12, %alloc[%arg0, %arg1] : memref<3136x24xf32>
      }
    }
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<24x144xf32>
    affine.for %arg0 = 0 to 24 {
      affine.for %arg1 = 0 to 144 {
        %2 = affine.apply #map1(%arg0, %arg1)
        %3 = arith.index_cast %2 : index to i32
        %4 = arith.addi %3, %c7920_i32 : i32
        %5 = arith.muli %4, %c1103515245_i32 : i32
        %6 = arith.shrui %5, %c15_i32 : i32
        %7 = arith.xori %5, %6 : i32
        %8 = arith.muli %7, %c1103515245_i32 : i32
        %9 = arith.shrui %8, %c16_i32 : i32
        %10 = arith.uitofp %9 : i32 to f32
        %11 = arith.mulf %10, %cst_1 : f32
        %12 = arith.addf %11, %cst_0 : f32
        affine.store %12, %alloc_2[%arg0, %arg1] : memref<24x144xf32>
      }
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<144xf32>
    affine.for %arg0 = 0 to 144 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c15839_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_1 : f32
      %11 = arith.addf %10, %cst_0 : f32
      affine.store %11, %alloc_3[%arg0] : memref<144xf32>
    }
    %0 = call @clock() : () -> i64
    %1:3 = scf.while (%arg0 = %c1000000000_i64) : (i64) -> (i64, i64, f64) {
      %2 = func.call @clock() : () -> i64
      %3 = func.call @forward(%alloc, %alloc_2, %alloc_3) : (memref<3136x24xf32>, memref<24x144xf32>, memref<144xf32>) -> memref<3136x144xf32>
      %4 = func.call @clock() : () -> i64
      %collapse_shape = memref.collapse_shape %3 [[0, 1]] : memref<3136x144xf32> into memref<451584xf32>
      %5:2 = scf.for %arg1 = %c0 to %c451584 step %c1 iter_args(%arg2 = %c0_i64, %arg3 = %cst) -> (i64, f64) {
        %10 = memref.load %collapse_shape[%arg1] : memref<451584xf32>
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
      %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %3 : memref<3136x144xf32> -> memref<f32>, index, index, index, index, index
      memref.dealloc %base_buffer : memref<f32>
      scf.condition(%9) %7, %5#0, %5#1 : i64, i64, f64
    } do {
    ^bb0(%arg0: i64, %arg1: i64, %arg2: f64):
      scf.yield %arg0 : i64
    }
    vector.print %1#1 : i64
    vector.print %1#2 : f64
    vector.print %1#0 : i64
    memref.dealloc %alloc : memref<3136x24xf32>
    memref.dealloc %alloc_2 : memref<24x144xf32>
    memref.dealloc %alloc_3 : memref<144xf32>
    return
  }
}

