// RUN: %opt %s -o %t.text
// RUN: FileCheck %s --match-full-lines < %t.text
// RUN: %opt %t.text | diff %t.text -
// RUN: %opt %s --mlir-print-op-generic | %opt | diff %t.text -
// RUN: %opt %s --emit-bytecode | %opt | diff %t.text -

//      CHECK: } {clay.script = #clay.script<
// CHECK-NEXT:   note "S0: a > b ? \22x\22 : [)"
// CHECK-NEXT:   fingerprint "0a1b2c3d"
// CHECK-NEXT:   tile(S1, [i, j], [32, -4]) "a reason\0Awith > in it"
// CHECK-NEXT:   reorder([], [1, 0])
// CHECK-NEXT:   iss(S0.i1, {1, 0||-1|0})
// CHECK-NEXT:   peel([0], {|})
// CHECK-NEXT:   shift(S0:1.e1x, 2)
// CHECK-NEXT:   split(S0:10, f32)
// CHECK-NEXT:   note = [0, 1]
// CHECK-NEXT:   other = S0:0.k "a name"
// CHECK-NEXT:   copy = add_array("tmp")
// CHECK-NEXT:   interchange([0], 1, 2, 1)
// CHECK-NEXT:   auto()
// CHECK-NEXT: >}
func.func @every_form() {
  affine.for %i = 0 to 4 {
  } {clay.script = #clay.script<
    note "S0: a > b ? \"x\" : [)" fingerprint "0a1b2c3d"
    tile(S1,[i,j],[32,-4]) "a reason\nwith > in it"
    reorder([], [1, 0])  // dropped
    iss(S0.i1, {1,0 | | -1 | 0})
    peel([0], {|})
    shift(S0:1.e1x, 2)
    split(S0:10, f32)
    note = [0, 1]
    other = S0:0.k "a name"
    copy = add_array("tmp")
    interchange([0], 1, 2, true)
    auto()
  >}
  return
}

//      CHECK: func.func private @parts() attributes {parts = [#clay.name<S0:1.k>, #clay.constraint<{1|-2}>, #clay.directive<fuse([0]) "why">, #clay.script<
// CHECK-NEXT: >]}
func.func private @parts() attributes {
  parts = [#clay.name<S0:1.k>, #clay.constraint<{1|-2}>, #clay.directive<fuse([0]) "why">, #clay.script<>]
}
