module {
  memref.global "private" constant @__constant_512x512xf32_0 : memref<512x512xf32> = dense_resource<__elided__> {alignment = 64 : i64}
  memref.global "private" constant @__constant_512x512xf32 : memref<512x512xf32> = dense<5.000000e-01> {alignment = 64 : i64}
  func.func @f(%arg0: memref<128x512xf32>) -> memref<128x512xf32> {
    %cst = arith.constant 5.000000e-01 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %0 = memref.get_global @__constant_512x512xf32_0 : memref<512x512xf32>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<512x512xf32>
    affine.for %arg1 = 0 to 512 {
      affine.for %arg2 = 0 to 512 {
        %1 = affine.load %0[%arg2, %arg1] : memref<512x512xf32>
        affine.store %1, %alloc[%arg1, %arg2] : memref<512x512xf32>
      }
    }
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<128x512xf32>
    affine.for %arg1 = 0 to 128 {
      affine.for %arg2 = 0 to 512 {
        affine.store %cst_0, %alloc_1[%arg1, %arg2] : memref<128x512xf32>
      }
    }
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<128x512xf32>
    memref.copy %alloc_1, %alloc_2 : memref<128x512xf32> to memref<128x512xf32>
    affine.for %arg1 = 0 to 128 {
      affine.for %arg2 = 0 to 512 {
        affine.for %arg3 = 0 to 512 {
          %1 = affine.load %arg0[%arg1, %arg3] : memref<128x512xf32>
          %2 = affine.load %alloc[%arg3, %arg2] : memref<512x512xf32>
          %3 = affine.load %alloc_2[%arg1, %arg2] : memref<128x512xf32>
          %4 = arith.mulf %1, %2 : f32
          %5 = arith.addf %3, %4 : f32
          affine.store %5, %alloc_2[%arg1, %arg2] : memref<128x512xf32>
        }
      }
    }
    affine.for %arg1 = 0 to 128 {
      affine.for %arg2 = 0 to 512 {
        affine.for %arg3 = 0 to 512 {
          %1 = affine.load %alloc_2[%arg1, %arg3] : memref<128x512xf32>
          %2 = affine.load %alloc_1[%arg1, %arg2] : memref<128x512xf32>
          %3 = arith.mulf %1, %cst : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_1[%arg1, %arg2] : memref<128x512xf32>
        }
      }
    }
    memref.dealloc %alloc : memref<512x512xf32>
    memref.dealloc %alloc_2 : memref<128x512xf32>
    return %alloc_1 : memref<128x512xf32>
  }
}

