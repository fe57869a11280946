// Two floats would fill half a register, whose other half may hold an infinity and a zero.
//
// REQUIRES: x86_64
// RUN: echo 'interchange(S0.j, i); unroll_jam(S0.j, 2);' > %t.clay
// RUN: kiln opt %s --script %t.clay --no-thresholds --cpu x86-64 --emit=llvm \
// RUN:   | clang -x ir -O2 -S -emit-llvm - -o - | FileCheck %s --implicit-check-not='fmul <2 x float>'

// CHECK: fmul float
func.func @scale(%A: memref<144x2xf32> {llvm.noalias}, %x: memref<16x2xf32> {llvm.noalias}) {
  %half = arith.constant 0.5 : f32
  affine.for %i = 0 to 144 {
    affine.for %j = 0 to 2 {
      %a = affine.load %x[%j + 7, 0] : memref<16x2xf32>
      %b = affine.load %x[6, 1] : memref<16x2xf32>
      %c = arith.addf %a, %half : f32
      %d = arith.mulf %c, %b : f32
      affine.store %d, %A[37, %j] : memref<144x2xf32>
      %e = affine.load %A[%i, %j] : memref<144x2xf32>
      %f = arith.addf %e, %half : f32
      affine.store %f, %A[%i, %j] : memref<144x2xf32>
    }
  }
  return
}
