// Conventional beamforming: a = m * s in complex numbers, then the strongest beam t and its power t_val
//! arrays = { a_r = "N", a_i = "N", s_r = "M", s_i = "M", m_r = "N, M", m_i = "N, M" }
//! operations = "8 * N * M"
//! large = { N = 2000, M = 2000 }
//! quick = { N = 1000, M = 1000 }
func.func @beamforming(%N: index, %M: index, %a_r: memref<?xf64>, %a_i: memref<?xf64>,
                       %s_r: memref<?xf64>, %s_i: memref<?xf64>, %m_r: memref<?x?xf64>, %m_i: memref<?x?xf64>,
                       %t: memref<i64>, %t_val: memref<f64>) {
  %first = arith.constant 0 : i64
  %zero = arith.constant 0.0 : f64
  %least = arith.constant 2.2250738585072014e-308 : f64
  affine.store %first, %t[] : memref<i64>
  affine.store %least, %t_val[] : memref<f64>
  affine.for %i = 0 to %N {
    affine.store %zero, %a_i[%i] : memref<?xf64>
    affine.store %zero, %a_r[%i] : memref<?xf64>
    affine.for %j = 0 to %M {
      %sr = affine.load %s_r[%j] : memref<?xf64>
      %si = affine.load %s_i[%j] : memref<?xf64>
      %mr = affine.load %m_r[%i, %j] : memref<?x?xf64>
      %mi = affine.load %m_i[%i, %j] : memref<?x?xf64>
      %rr = arith.mulf %sr, %mr : f64
      %ii = arith.mulf %si, %mi : f64
      %real = arith.subf %rr, %ii : f64
      %old_real = affine.load %a_r[%i] : memref<?xf64>
      %new_real = arith.addf %old_real, %real : f64
      affine.store %new_real, %a_r[%i] : memref<?xf64>
      %ir = arith.mulf %si, %mr : f64
      %ri = arith.mulf %sr, %mi : f64
      %imaginary = arith.addf %ir, %ri : f64
      %old_imaginary = affine.load %a_i[%i] : memref<?xf64>
      %new_imaginary = arith.addf %old_imaginary, %imaginary : f64
      affine.store %new_imaginary, %a_i[%i] : memref<?xf64>
    }
    %ar = affine.load %a_r[%i] : memref<?xf64>
    %ai = affine.load %a_i[%i] : memref<?xf64>
    %ar2 = arith.mulf %ar, %ar : f64
    %ai2 = arith.mulf %ai, %ai : f64
    %val = arith.addf %ar2, %ai2 : f64
    %old_val = affine.load %t_val[] : memref<f64>
    %stronger = arith.cmpf oge, %val, %old_val : f64
    %beam = arith.index_cast %i : index to i64
    %old_t = affine.load %t[] : memref<i64>
    %new_t = arith.select %stronger, %beam, %old_t : i64
    affine.store %new_t, %t[] : memref<i64>
    %new_val = arith.select %stronger, %val, %old_val : f64
    affine.store %new_val, %t_val[] : memref<f64>
  }
  return
}
