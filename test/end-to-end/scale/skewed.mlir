func.func @f(%n: index, %m: index, %far: index, %a: memref<?x?xf32>, %b: memref<?x?xf32>) {
  affine.for %i = 0 to %m {
    affine.for %j = %far to min affine_map<(i)[n, far] -> (n + far, (21 * i + 250) mod 11 + far)>(%i)[%n, %far] {
      affine.for %k = 0 to %n {
        %x = affine.load %a[%i, symbol(%n) + %k] : memref<?x?xf32>
        %y = arith.addf %x, %x : f32
        affine.store %y, %a[%i, symbol(%n) + %k] : memref<?x?xf32>
        %u = affine.load %b[%j - symbol(%far), %k] : memref<?x?xf32>
        %v = arith.mulf %u, %u : f32
        affine.store %v, %b[%j - symbol(%far), %k] : memref<?x?xf32>
      }
    }
  }
  return
}
