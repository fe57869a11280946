// What fusion makes of the glue between operators.
// RUN: mlir-opt %s --mlir-print-debuginfo --pass-pipeline='builtin.module(one-shot-bufferize{bufferize-function-boundaries \
// RUN:   function-boundary-type-conversion=identity-layout-map},canonicalize,buffer-deallocation-pipeline,\
// RUN:   convert-linalg-to-affine-loops,canonicalize)' -o %t.mlir
// RUN: kiln opt %t.mlir --emit=script --cpu=haswell | FileCheck %s
// RUN: kiln opt %t.mlir --verify=strict -o %t.out.mlir
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not=memref.copy < %t.out.mlir
// REQUIRES: x86_64

// CHECK-LABEL: scop @dense.fused 0
// CHECK-NEXT: fc1_matmul_start: t0 = 0.0
// CHECK-NEXT: fc1_matmul: t0 += x[i0][i2] * w[i1][i2]
// CHECK-NEXT: fc1_relu: {{.*}} = max(t0 + bias[i1], 0.0)
// CHECK: vectorize(fc1_matmul
// CHECK-NOT: scop @dense
func.func @dense(%x: tensor<48x20xf32>, %w: tensor<32x20xf32>, %bias: tensor<32xf32>) -> tensor<48x32xf32> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<20x32xf32>
  %t = linalg.transpose ins(%w : tensor<32x20xf32>) outs(%e : tensor<20x32xf32>) permutation = [1, 0] loc("/fc1/transpose")
  // All share one buffer, as they do after `cse`.
  %out = tensor.empty() : tensor<48x32xf32>
  %f = linalg.fill ins(%zero : f32) outs(%out : tensor<48x32xf32>) -> tensor<48x32xf32>
  %p = linalg.matmul ins(%x, %t : tensor<48x20xf32>, tensor<20x32xf32>) outs(%f : tensor<48x32xf32>) -> tensor<48x32xf32> loc("/fc1/matmul")
  %b = linalg.broadcast ins(%bias : tensor<32xf32>) outs(%out : tensor<48x32xf32>) dimensions = [0]
  %s = linalg.add ins(%p, %b : tensor<48x32xf32>, tensor<48x32xf32>) outs(%out : tensor<48x32xf32>) -> tensor<48x32xf32>
  %r = linalg.max ins(%s, %f : tensor<48x32xf32>, tensor<48x32xf32>) outs(%out : tensor<48x32xf32>) -> tensor<48x32xf32> loc("/fc1/relu")
  return %r : tensor<48x32xf32>
}

// CHECK-LABEL: scop @padded.fused 0
// CHECK-NEXT: [0][i0] = 0.0
// CHECK-NEXT: [41][i0] = 0.0
// CHECK-NEXT: [i0 + 1][0] = 0.0
// CHECK-NEXT: [i0 + 1][41] = 0.0
// CHECK: [i0 + 1][i1 + 1] = x[i0][i1]
func.func @padded(%x: tensor<40x40xf32>) -> tensor<42x42xf32> {
  %zero = arith.constant 0.0 : f32
  %r = tensor.pad %x low[1, 1] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<40x40xf32> to tensor<42x42xf32>
  return %r : tensor<42x42xf32>
}

// CHECK-LABEL: scop @expensive.fused 0
// CHECK-NEXT: [i0][i1] = erf(x[i0][i1])
// CHECK-LABEL: scop @expensive.fused 1
// CHECK-NOT: erf
func.func @expensive(%x: tensor<16x24xf32>, %w: tensor<24x32xf32>) -> tensor<16x32xf32> {
  %zero = arith.constant 0.0 : f32
  %out = tensor.empty() : tensor<16x32xf32>
  %f = linalg.fill ins(%zero : f32) outs(%out : tensor<16x32xf32>) -> tensor<16x32xf32>
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : tensor<16x24xf32>, tensor<24x32xf32>) outs(%f : tensor<16x32xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %e = math.erf %a : f32
    %p = arith.mulf %e, %b : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> tensor<16x32xf32>
  return %r : tensor<16x32xf32>
}

// CHECK-LABEL: scop @constant.fused 0
// CHECK: t0 += x[i0][i3] * {{.*}}[i1][i3][i2]
// CHECK-NOT: pack(
// IR-NOT: memref<32x2xf32> = dense
// IR: _packed0 : memref<2x2x16xf32>
// IR-NOT: memref<32x2xf32> = dense
func.func @constant(%x: tensor<64x2xf32>) -> tensor<64x32xf32> {
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<[
    [0.0, -0.5], [1.0, -1.5], [2.0, -2.5], [3.0, -3.5], [4.0, -4.5], [5.0, -5.5], [6.0, -6.5], [7.0, -7.5],
    [8.0, -8.5], [9.0, -9.5], [10.0, -10.5], [11.0, -11.5], [12.0, -12.5], [13.0, -13.5], [14.0, -14.5], [15.0, -15.5],
    [16.0, -16.5], [17.0, -17.5], [18.0, -18.5], [19.0, -19.5], [20.0, -20.5], [21.0, -21.5], [22.0, -22.5], [23.0, -23.5],
    [24.0, -24.5], [25.0, -25.5], [26.0, -26.5], [27.0, -27.5], [28.0, -28.5], [29.0, -29.5], [30.0, -30.5], [31.0, -31.5]]> : tensor<32x2xf32>
  %e = tensor.empty() : tensor<2x32xf32>
  %t = linalg.transpose ins(%w : tensor<32x2xf32>) outs(%e : tensor<2x32xf32>) permutation = [1, 0]
  %out = tensor.empty() : tensor<64x32xf32>
  %f = linalg.fill ins(%zero : f32) outs(%out : tensor<64x32xf32>) -> tensor<64x32xf32>
  %r = linalg.matmul ins(%x, %t : tensor<64x2xf32>, tensor<2x32xf32>) outs(%f : tensor<64x32xf32>) -> tensor<64x32xf32>
  return %r : tensor<64x32xf32>
}

// The channels of a depthwise convolution are its lanes, in an image that has them last too.
// CHECK-LABEL: scop @depthwise.fused 0
// CHECK: t0 += x[0][i0 + i3][i1 + i4][i2] * w[i3][i4][i2]
// CHECK: vectorize({{.*}}.i2,
func.func @depthwise(%x: tensor<1x30x30x32xf32>, %w: tensor<3x3x32xf32>) -> tensor<1x28x28x32xf32> {
  %zero = arith.constant 0.0 : f32
  %out = tensor.empty() : tensor<1x28x28x32xf32>
  %f = linalg.fill ins(%zero : f32) outs(%out : tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xf32>
  %c = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : tensor<1x30x30x32xf32>, tensor<3x3x32xf32>)
      outs(%f : tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xf32>
  %r = linalg.max ins(%c, %f : tensor<1x28x28x32xf32>, tensor<1x28x28x32xf32>) outs(%out : tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xf32>
  return %r : tensor<1x28x28x32xf32>
}
