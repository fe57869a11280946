func.func @approximate(%x: memref<4096xf32>, %y: memref<3x4096xf32>) attributes {llvm.emit_c_interface} {
  affine.for %i = 0 to 4096 {
    %a = affine.load %x[%i] : memref<4096xf32>
    %exp = math.exp %a fastmath<afn> : f32
    %tanh = math.tanh %a fastmath<afn> : f32
    %erf = math.erf %a fastmath<afn> : f32
    affine.store %exp, %y[0, %i] : memref<3x4096xf32>
    affine.store %tanh, %y[1, %i] : memref<3x4096xf32>
    affine.store %erf, %y[2, %i] : memref<3x4096xf32>
  }
  return
}
