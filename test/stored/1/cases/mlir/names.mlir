module {
  func.func @f(%arg0: memref<512x512xf32> loc("cases/mlir/names.mlir":2:14), %arg1: memref<512x512xf32> loc("cases/mlir/names.mlir":2:39), %arg2: memref<512x512xf32> loc("cases/mlir/names.mlir":2:64)) {
    affine.for %arg3 loc("layer1.0.add") = 0 to 512 {
      affine.for %arg4 loc("layer1.0.add") = 0 to 512 {
        %0 = affine.load %arg0[%arg3, %arg4] : memref<512x512xf32> loc("layer1.0.add")
        %1 = affine.load %arg0[%arg3, %arg4] : memref<512x512xf32> loc("layer1.0.add")
        %2 = arith.addf %0, %1 : f32 loc(unknown)
        affine.store %2, %arg1[%arg3, %arg4] : memref<512x512xf32> loc("layer1.0.add")
      } loc("layer1.0.add")
    } loc("layer1.0.add")
    affine.for %arg3 loc("/encoder/layer.0/Mul") = 0 to 512 {
      affine.for %arg4 loc("/encoder/layer.0/Mul") = 0 to 512 {
        %0 = affine.load %arg1[%arg3, %arg4] : memref<512x512xf32> loc("/encoder/layer.0/Mul")
        %1 = affine.load %arg0[%arg3, %arg4] : memref<512x512xf32> loc("/encoder/layer.0/Mul")
        %2 = arith.mulf %0, %1 : f32 loc(unknown)
        affine.store %2, %arg1[%arg3, %arg4] : memref<512x512xf32> loc("/encoder/layer.0/Mul")
      } loc("/encoder/layer.0/Mul")
    } loc("/encoder/layer.0/Mul")
    affine.for %arg3 loc("model.py":42:7) = 0 to 512 {
      affine.for %arg4 loc("model.py":42:7) = 0 to 512 {
        %0 = affine.load %arg1[%arg3, %arg4] : memref<512x512xf32> loc("model.py":42:7)
        %1 = affine.load %arg0[%arg3, %arg4] : memref<512x512xf32> loc("model.py":42:7)
        %2 = arith.subf %0, %1 : f32 loc(unknown)
        affine.store %2, %arg1[%arg3, %arg4] : memref<512x512xf32> loc("model.py":42:7)
      } loc("model.py":42:7)
    } loc("model.py":42:7)
    affine.for %arg3 loc("plain_name") = 0 to 512 {
      affine.for %arg4 loc("plain_name") = 0 to 512 {
        affine.for %arg5 loc("plain_name") = 0 to 512 {
          %0 = affine.load %arg0[%arg3, %arg5] : memref<512x512xf32> loc("plain_name")
          %1 = affine.load %arg1[%arg5, %arg4] : memref<512x512xf32> loc("plain_name")
          %2 = affine.load %arg2[%arg3, %arg4] : memref<512x512xf32> loc("plain_name")
          %3 = arith.mulf %0, %1 : f32 loc(unknown)
          %4 = arith.addf %2, %3 : f32 loc(unknown)
          affine.store %4, %arg2[%arg3, %arg4] : memref<512x512xf32> loc("plain_name")
        } loc("plain_name")
      } loc("plain_name")
    } loc("plain_name")
    return loc("cases/mlir/names.mlir":7:3)
  } loc("cases/mlir/names.mlir":2:1)
} loc("cases/mlir/names.mlir":0:0)
