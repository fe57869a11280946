// A dense layer with its bias and activation.
func.func @layer(%x: tensor<64x128xf32>, %weights: tensor<128x256xf32>, %bias: tensor<256xf32>) -> tensor<64x256xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<64x256xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<64x256xf32>) -> tensor<64x256xf32> loc("start")
  %product = linalg.matmul ins(%x, %weights : tensor<64x128xf32>, tensor<128x256xf32>)
      outs(%zeros : tensor<64x256xf32>) -> tensor<64x256xf32> loc("dense")
  %rows = linalg.broadcast ins(%bias : tensor<256xf32>) outs(%empty : tensor<64x256xf32>) dimensions = [0] loc("rows")
  %sum = linalg.add ins(%product, %rows : tensor<64x256xf32>, tensor<64x256xf32>)
      outs(%empty : tensor<64x256xf32>) -> tensor<64x256xf32> loc("bias")
  %floor = linalg.fill ins(%zero : f32) outs(%empty : tensor<64x256xf32>) -> tensor<64x256xf32> loc("floor")
  %result = linalg.max ins(%sum, %floor : tensor<64x256xf32>, tensor<64x256xf32>)
      outs(%empty : tensor<64x256xf32>) -> tensor<64x256xf32> loc("relu")
  return %result : tensor<64x256xf32>
}
