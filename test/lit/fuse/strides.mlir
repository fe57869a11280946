// A function that only reads its arguments takes them with any strides, though its loops are made for plain ones.
// RUN: kiln explain %s | FileCheck %s
// RUN: kiln run %s --no-opt > %t
// RUN: kiln run %s --no-thresholds | diff %t -
// RUN: FileCheck %s --check-prefix=RESULTS < %t

// CHECK: scop @doubled.fused 0
// RESULTS: 12
// RESULTS-NEXT: 18

!any = memref<2x3xi32, strided<[?, ?], offset: ?>>

memref.global constant @numbers : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global constant @more : memref<3x3xi32> = dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]>

func.func @doubled(%x: !any) -> i32 {
  %t = memref.alloc() : memref<2x3xi32>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 3 {
      %a = affine.load %x[%i, %j] : !any
      %b = arith.addi %a, %a : i32
      affine.store %b, %t[%i, %j] : memref<2x3xi32>
    }
  }
  %last = affine.load %t[1, 2] : memref<2x3xi32>
  memref.dealloc %t : memref<2x3xi32>
  return %last : i32
}

func.func @main() {
  %numbers = memref.get_global @numbers : memref<2x3xi32>
  %plain = memref.cast %numbers : memref<2x3xi32> to !any
  %first = call @doubled(%plain) : (!any) -> i32
  vector.print %first : i32
  %more = memref.get_global @more : memref<3x3xi32>
  %columns = memref.reinterpret_cast %more to offset: [1], sizes: [2, 3], strides: [1, 3]
      : memref<3x3xi32> to memref<2x3xi32, strided<[1, 3], offset: 1>>
  %other = memref.cast %columns : memref<2x3xi32, strided<[1, 3], offset: 1>> to !any
  %second = call @doubled(%other) : (!any) -> i32
  vector.print %second : i32
  return
}
