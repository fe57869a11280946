#map = affine_map<(d0, d1) -> (d0 * 768 + d1)>
#map1 = affine_map<(d0, d1) -> (d0 * 3072 + d1)>
module {
  func.func private @clock() -> i64
  func.func @forward(%arg0: memref<1x128xi64>, %arg1: memref<8192x768xf32>, %arg2: memref<128x768xf32>, %arg3: memref<768xf32>, %arg4: memref<768xf32>, %arg5: memref<768x768xf32>, %arg6: memref<768xf32>, %arg7: memref<768x768xf32>, %arg8: memref<768xf32>, %arg9: memref<768x768xf32>, %arg10: memref<768xf32>, %arg11: memref<768x768xf32>, %arg12: memref<768xf32>, %arg13: memref<768xf32>, %arg14: memref<768xf32>, %arg15: memref<3072x768xf32>, %arg16: memref<3072xf32>, %arg17: memref<768x3072xf32>, %arg18: memref<768xf32>) -> memref<1x128x768xf32> attributes {no_inline} {
    %cst = arith.constant 1.41421354 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant 5.000000e-01 : f32
    %cst_2 = arith.constant 8.000000e+00 : f32
    %cst_3 = arith.constant 9.99999974E-6 : f32
    %cst_4 = arith.constant 7.680000e+02 : f32
    %c0_i64 = arith.constant 0 : i64
    %c8192 = arith.constant 8192 : index
    %cst_5 = arith.constant 0.000000e+00 : f32
    %cst_6 = arith.constant 0xFF800000 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %arg0[%arg19, %arg20] : memref<1x128xi64>
          %1 = arith.index_cast %0 : i64 to index
          %2 = arith.cmpi slt, %1, %c8192 : index
          cf.assert %2, "index must be smaller than dim size"
          %3 = arith.cmpi sge, %0, %c0_i64 : i64
          cf.assert %3, "index must be larger or equal to 0"
          %4 = memref.load %arg1[%1, %arg21] : memref<8192x768xf32>
          affine.store %4, %alloc[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %arg2[%arg20, %arg21] : memref<128x768xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_7[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<1x128x1xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 1 {
          affine.store %cst_5, %alloc_8[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
        }
      }
    }
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_7[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %alloc_8[%arg19, %arg20, 0] : memref<1x128x1xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_8[%arg19, %arg20, 0] : memref<1x128x1xf32>
        }
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<1x128x1xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 1 {
          %0 = affine.load %alloc_8[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
          %1 = arith.divf %0, %cst_4 : f32
          affine.store %1, %alloc_9[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
        }
      }
    }
    %alloc_10 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_7[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %alloc_9[%arg19, %arg20, 0] : memref<1x128x1xf32>
          %2 = arith.subf %0, %1 : f32
          affine.store %2, %alloc_10[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_11 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_10[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = arith.mulf %0, %0 : f32
          affine.store %1, %alloc_11[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_12 = memref.alloc() {alignment = 64 : i64} : memref<1x128x1xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 1 {
          affine.store %cst_5, %alloc_12[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
        }
      }
    }
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_11[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %alloc_12[%arg19, %arg20, 0] : memref<1x128x1xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_12[%arg19, %arg20, 0] : memref<1x128x1xf32>
        }
      }
    }
    %alloc_13 = memref.alloc() {alignment = 64 : i64} : memref<1x128x1xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 1 {
          %0 = affine.load %alloc_12[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
          %1 = arith.divf %0, %cst_4 : f32
          affine.store %1, %alloc_13[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
        }
      }
    }
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<1x128x1xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 1 {
          %0 = affine.load %alloc_13[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
          %1 = arith.addf %0, %cst_3 : f32
          %2 = math.rsqrt %1 : f32
          affine.store %2, %alloc_14[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
        }
      }
    }
    %alloc_15 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_10[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %alloc_14[%arg19, %arg20, 0] : memref<1x128x1xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc_15[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_16 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_15[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %arg3[%arg21] : memref<768xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc_16[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_17 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_16[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %arg4[%arg21] : memref<768xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_17[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_18 = memref.alloc() {alignment = 64 : i64} : memref<768x768xf32>
    affine.for %arg19 = 0 to 768 {
      affine.for %arg20 = 0 to 768 {
        %0 = affine.load %arg5[%arg20, %arg19] : memref<768x768xf32>
        affine.store %0, %alloc_18[%arg19, %arg20] : memref<768x768xf32>
      }
    }
    %collapse_shape = memref.collapse_shape %alloc_17 [[0, 1], [2]] : memref<1x128x768xf32> into memref<128x768xf32>
    %alloc_19 = memref.alloc() {alignment = 64 : i64} : memref<128x768xf32>
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        affine.store %cst_5, %alloc_19[%arg19, %arg20] : memref<128x768xf32>
      }
    }
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %collapse_shape[%arg19, %arg21] : memref<128x768xf32>
          %1 = affine.load %alloc_18[%arg21, %arg20] : memref<768x768xf32>
          %2 = affine.load %alloc_19[%arg19, %arg20] : memref<128x768xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_19[%arg19, %arg20] : memref<128x768xf32>
        }
      }
    }
    %alloc_20 = memref.alloc() {alignment = 64 : i64} : memref<128x768xf32>
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        %0 = affine.load %alloc_19[%arg19, %arg20] : memref<128x768xf32>
        %1 = affine.load %arg6[%arg20] : memref<768xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %alloc_20[%arg19, %arg20] : memref<128x768xf32>
      }
    }
    %expand_shape = memref.expand_shape %alloc_20 [[0, 1], [2, 3]] output_shape [1, 128, 12, 64] : memref<128x768xf32> into memref<1x128x12x64xf32>
    %alloc_21 = memref.alloc() {alignment = 64 : i64} : memref<1x12x128x64xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 12 {
        affine.for %arg21 = 0 to 128 {
          affine.for %arg22 = 0 to 64 {
            %0 = affine.load %expand_shape[%arg19, %arg21, %arg20, %arg22] : memref<1x128x12x64xf32>
            affine.store %0, %alloc_21[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x64xf32>
          }
        }
      }
    }
    %alloc_22 = memref.alloc() {alignment = 64 : i64} : memref<768x768xf32>
    affine.for %arg19 = 0 to 768 {
      affine.for %arg20 = 0 to 768 {
        %0 = affine.load %arg7[%arg20, %arg19] : memref<768x768xf32>
        affine.store %0, %alloc_22[%arg19, %arg20] : memref<768x768xf32>
      }
    }
    %alloc_23 = memref.alloc() {alignment = 64 : i64} : memref<128x768xf32>
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        affine.store %cst_5, %alloc_23[%arg19, %arg20] : memref<128x768xf32>
      }
    }
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %collapse_shape[%arg19, %arg21] : memref<128x768xf32>
          %1 = affine.load %alloc_22[%arg21, %arg20] : memref<768x768xf32>
          %2 = affine.load %alloc_23[%arg19, %arg20] : memref<128x768xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_23[%arg19, %arg20] : memref<128x768xf32>
        }
      }
    }
    %alloc_24 = memref.alloc() {alignment = 64 : i64} : memref<128x768xf32>
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        %0 = affine.load %alloc_23[%arg19, %arg20] : memref<128x768xf32>
        %1 = affine.load %arg8[%arg20] : memref<768xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %alloc_24[%arg19, %arg20] : memref<128x768xf32>
      }
    }
    %expand_shape_25 = memref.expand_shape %alloc_24 [[0, 1], [2, 3]] output_shape [1, 128, 12, 64] : memref<128x768xf32> into memref<1x128x12x64xf32>
    %alloc_26 = memref.alloc() {alignment = 64 : i64} : memref<1x12x64x128xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 12 {
        affine.for %arg21 = 0 to 64 {
          affine.for %arg22 = 0 to 128 {
            %0 = affine.load %expand_shape_25[%arg19, %arg22, %arg20, %arg21] : memref<1x128x12x64xf32>
            affine.store %0, %alloc_26[%arg19, %arg20, %arg21, %arg22] : memref<1x12x64x128xf32>
          }
        }
      }
    }
    %alloc_27 = memref.alloc() {alignment = 64 : i64} : memref<768x768xf32>
    affine.for %arg19 = 0 to 768 {
      affine.for %arg20 = 0 to 768 {
        %0 = affine.load %arg9[%arg20, %arg19] : memref<768x768xf32>
        affine.store %0, %alloc_27[%arg19, %arg20] : memref<768x768xf32>
      }
    }
    %alloc_28 = memref.alloc() {alignment = 64 : i64} : memref<128x768xf32>
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        affine.store %cst_5, %alloc_28[%arg19, %arg20] : memref<128x768xf32>
      }
    }
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %collapse_shape[%arg19, %arg21] : memref<128x768xf32>
          %1 = affine.load %alloc_27[%arg21, %arg20] : memref<768x768xf32>
          %2 = affine.load %alloc_28[%arg19, %arg20] : memref<128x768xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_28[%arg19, %arg20] : memref<128x768xf32>
        }
      }
    }
    %alloc_29 = memref.alloc() {alignment = 64 : i64} : memref<128x768xf32>
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        %0 = affine.load %alloc_28[%arg19, %arg20] : memref<128x768xf32>
        %1 = affine.load %arg10[%arg20] : memref<768xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %alloc_29[%arg19, %arg20] : memref<128x768xf32>
      }
    }
    %expand_shape_30 = memref.expand_shape %alloc_29 [[0, 1], [2, 3]] output_shape [1, 128, 12, 64] : memref<128x768xf32> into memref<1x128x12x64xf32>
    %alloc_31 = memref.alloc() {alignment = 64 : i64} : memref<1x12x128x64xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 12 {
        affine.for %arg21 = 0 to 128 {
          affine.for %arg22 = 0 to 64 {
            %0 = affine.load %expand_shape_30[%arg19, %arg21, %arg20, %arg22] : memref<1x128x12x64xf32>
            affine.store %0, %alloc_31[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x64xf32>
          }
        }
      }
    }
    %collapse_shape_32 = memref.collapse_shape %alloc_21 [[0, 1], [2], [3]] : memref<1x12x128x64xf32> into memref<12x128x64xf32>
    %collapse_shape_33 = memref.collapse_shape %alloc_26 [[0, 1], [2], [3]] : memref<1x12x64x128xf32> into memref<12x64x128xf32>
    %alloc_34 = memref.alloc() {alignment = 64 : i64} : memref<12x128x128xf32>
    affine.for %arg19 = 0 to 12 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 128 {
          affine.store %cst_5, %alloc_34[%arg19, %arg20, %arg21] : memref<12x128x128xf32>
        }
      }
    }
    affine.for %arg19 = 0 to 12 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 128 {
          affine.for %arg22 = 0 to 64 {
            %0 = affine.load %collapse_shape_32[%arg19, %arg20, %arg22] : memref<12x128x64xf32>
            %1 = affine.load %collapse_shape_33[%arg19, %arg22, %arg21] : memref<12x64x128xf32>
            %2 = affine.load %alloc_34[%arg19, %arg20, %arg21] : memref<12x128x128xf32>
            %3 = arith.mulf %0, %1 : f32
            %4 = arith.addf %2, %3 : f32
            affine.store %4, %alloc_34[%arg19, %arg20, %arg21] : memref<12x128x128xf32>
          }
        }
      }
    }
    %expand_shape_35 = memref.expand_shape %alloc_34 [[0, 1], [2], [3]] output_shape [1, 12, 128, 128] : memref<12x128x128xf32> into memref<1x12x128x128xf32>
    %alloc_36 = memref.alloc() {alignment = 64 : i64} : memref<1x12x128x128xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 12 {
        affine.for %arg21 = 0 to 128 {
          affine.for %arg22 = 0 to 128 {
            %0 = affine.load %expand_shape_35[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x128xf32>
            %1 = arith.divf %0, %cst_2 : f32
            affine.store %1, %alloc_36[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x128xf32>
          }
        }
      }
    }
    %alloc_37 = memref.alloc() {alignment = 64 : i64} : memref<1x12x128x1xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 12 {
        affine.for %arg21 = 0 to 128 {
          affine.for %arg22 = 0 to 1 {
            affine.store %cst_6, %alloc_37[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x1xf32>
          }
        }
      }
    }
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 12 {
        affine.for %arg21 = 0 to 128 {
          affine.for %arg22 = 0 to 128 {
            %0 = affine.load %alloc_36[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x128xf32>
            %1 = affine.load %alloc_37[%arg19, %arg20, %arg21, 0] : memref<1x12x128x1xf32>
            %2 = arith.maximumf %0, %1 : f32
            affine.store %2, %alloc_37[%arg19, %arg20, %arg21, 0] : memref<1x12x128x1xf32>
          }
        }
      }
    }
    %alloc_38 = memref.alloc() {alignment = 64 : i64} : memref<1x12x128x128xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 12 {
        affine.for %arg21 = 0 to 128 {
          affine.for %arg22 = 0 to 128 {
            %0 = affine.load %alloc_36[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x128xf32>
            %1 = affine.load %alloc_37[%arg19, %arg20, %arg21, 0] : memref<1x12x128x1xf32>
            %2 = arith.subf %0, %1 : f32
            affine.store %2, %alloc_38[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x128xf32>
          }
        }
      }
    }
    %alloc_39 = memref.alloc() {alignment = 64 : i64} : memref<1x12x128x128xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 12 {
        affine.for %arg21 = 0 to 128 {
          affine.for %arg22 = 0 to 128 {
            %0 = affine.load %alloc_38[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x128xf32>
            %1 = math.exp %0 : f32
            affine.store %1, %alloc_39[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x128xf32>
          }
        }
      }
    }
    %alloc_40 = memref.alloc() {alignment = 64 : i64} : memref<1x12x128x1xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 12 {
        affine.for %arg21 = 0 to 128 {
          affine.for %arg22 = 0 to 1 {
            affine.store %cst_5, %alloc_40[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x1xf32>
          }
        }
      }
    }
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 12 {
        affine.for %arg21 = 0 to 128 {
          affine.for %arg22 = 0 to 128 {
            %0 = affine.load %alloc_39[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x128xf32>
            %1 = affine.load %alloc_40[%arg19, %arg20, %arg21, 0] : memref<1x12x128x1xf32>
            %2 = arith.addf %0, %1 : f32
            affine.store %2, %alloc_40[%arg19, %arg20, %arg21, 0] : memref<1x12x128x1xf32>
          }
        }
      }
    }
    %alloc_41 = memref.alloc() {alignment = 64 : i64} : memref<1x12x128x128xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 12 {
        affine.for %arg21 = 0 to 128 {
          affine.for %arg22 = 0 to 128 {
            %0 = affine.load %alloc_39[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x128xf32>
            %1 = affine.load %alloc_40[%arg19, %arg20, %arg21, 0] : memref<1x12x128x1xf32>
            %2 = arith.divf %0, %1 : f32
            affine.store %2, %alloc_41[%arg19, %arg20, %arg21, %arg22] : memref<1x12x128x128xf32>
          }
        }
      }
    }
    %collapse_shape_42 = memref.collapse_shape %alloc_41 [[0, 1], [2], [3]] : memref<1x12x128x128xf32> into memref<12x128x128xf32>
    %collapse_shape_43 = memref.collapse_shape %alloc_31 [[0, 1], [2], [3]] : memref<1x12x128x64xf32> into memref<12x128x64xf32>
    %alloc_44 = memref.alloc() {alignment = 64 : i64} : memref<12x128x64xf32>
    affine.for %arg19 = 0 to 12 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 64 {
          affine.store %cst_5, %alloc_44[%arg19, %arg20, %arg21] : memref<12x128x64xf32>
        }
      }
    }
    affine.for %arg19 = 0 to 12 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 64 {
          affine.for %arg22 = 0 to 128 {
            %0 = affine.load %collapse_shape_42[%arg19, %arg20, %arg22] : memref<12x128x128xf32>
            %1 = affine.load %collapse_shape_43[%arg19, %arg22, %arg21] : memref<12x128x64xf32>
            %2 = affine.load %alloc_44[%arg19, %arg20, %arg21] : memref<12x128x64xf32>
            %3 = arith.mulf %0, %1 : f32
            %4 = arith.addf %2, %3 : f32
            affine.store %4, %alloc_44[%arg19, %arg20, %arg21] : memref<12x128x64xf32>
          }
        }
      }
    }
    %expand_shape_45 = memref.expand_shape %alloc_44 [[0, 1], [2], [3]] output_shape [1, 12, 128, 64] : memref<12x128x64xf32> into memref<1x12x128x64xf32>
    %alloc_46 = memref.alloc() {alignment = 64 : i64} : memref<1x128x12x64xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 12 {
          affine.for %arg22 = 0 to 64 {
            %0 = affine.load %expand_shape_45[%arg19, %arg21, %arg20, %arg22] : memref<1x12x128x64xf32>
            affine.store %0, %alloc_46[%arg19, %arg20, %arg21, %arg22] : memref<1x128x12x64xf32>
          }
        }
      }
    }
    %alloc_47 = memref.alloc() {alignment = 64 : i64} : memref<768x768xf32>
    affine.for %arg19 = 0 to 768 {
      affine.for %arg20 = 0 to 768 {
        %0 = affine.load %arg11[%arg20, %arg19] : memref<768x768xf32>
        affine.store %0, %alloc_47[%arg19, %arg20] : memref<768x768xf32>
      }
    }
    %collapse_shape_48 = memref.collapse_shape %alloc_46 [[0, 1], [2, 3]] : memref<1x128x12x64xf32> into memref<128x768xf32>
    %alloc_49 = memref.alloc() {alignment = 64 : i64} : memref<128x768xf32>
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        affine.store %cst_5, %alloc_49[%arg19, %arg20] : memref<128x768xf32>
      }
    }
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %collapse_shape_48[%arg19, %arg21] : memref<128x768xf32>
          %1 = affine.load %alloc_47[%arg21, %arg20] : memref<768x768xf32>
          %2 = affine.load %alloc_49[%arg19, %arg20] : memref<128x768xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_49[%arg19, %arg20] : memref<128x768xf32>
        }
      }
    }
    %alloc_50 = memref.alloc() {alignment = 64 : i64} : memref<128x768xf32>
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        %0 = affine.load %alloc_49[%arg19, %arg20] : memref<128x768xf32>
        %1 = affine.load %arg12[%arg20] : memref<768xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %alloc_50[%arg19, %arg20] : memref<128x768xf32>
      }
    }
    %expand_shape_51 = memref.expand_shape %alloc_50 [[0, 1], [2]] output_shape [1, 128, 768] : memref<128x768xf32> into memref<1x128x768xf32>
    %alloc_52 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_7[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %expand_shape_51[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_52[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_53 = memref.alloc() {alignment = 64 : i64} : memref<1x128x1xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 1 {
          affine.store %cst_5, %alloc_53[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
        }
      }
    }
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_52[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %alloc_53[%arg19, %arg20, 0] : memref<1x128x1xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_53[%arg19, %arg20, 0] : memref<1x128x1xf32>
        }
      }
    }
    %alloc_54 = memref.alloc() {alignment = 64 : i64} : memref<1x128x1xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 1 {
          %0 = affine.load %alloc_53[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
          %1 = arith.divf %0, %cst_4 : f32
          affine.store %1, %alloc_54[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
        }
      }
    }
    %alloc_55 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_52[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %alloc_54[%arg19, %arg20, 0] : memref<1x128x1xf32>
          %2 = arith.subf %0, %1 : f32
          affine.store %2, %alloc_55[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_56 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_55[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = arith.mulf %0, %0 : f32
          affine.store %1, %alloc_56[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_57 = memref.alloc() {alignment = 64 : i64} : memref<1x128x1xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 1 {
          affine.store %cst_5, %alloc_57[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
        }
      }
    }
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_56[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %alloc_57[%arg19, %arg20, 0] : memref<1x128x1xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_57[%arg19, %arg20, 0] : memref<1x128x1xf32>
        }
      }
    }
    %alloc_58 = memref.alloc() {alignment = 64 : i64} : memref<1x128x1xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 1 {
          %0 = affine.load %alloc_57[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
          %1 = arith.divf %0, %cst_4 : f32
          affine.store %1, %alloc_58[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
        }
      }
    }
    %alloc_59 = memref.alloc() {alignment = 64 : i64} : memref<1x128x1xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 1 {
          %0 = affine.load %alloc_58[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
          %1 = arith.addf %0, %cst_3 : f32
          %2 = math.rsqrt %1 : f32
          affine.store %2, %alloc_59[%arg19, %arg20, %arg21] : memref<1x128x1xf32>
        }
      }
    }
    %alloc_60 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_55[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %alloc_59[%arg19, %arg20, 0] : memref<1x128x1xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc_60[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_61 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_60[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %arg13[%arg21] : memref<768xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc_61[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_62 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_61[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %arg14[%arg21] : memref<768xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_62[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    %alloc_63 = memref.alloc() {alignment = 64 : i64} : memref<768x3072xf32>
    affine.for %arg19 = 0 to 768 {
      affine.for %arg20 = 0 to 3072 {
        %0 = affine.load %arg15[%arg20, %arg19] : memref<3072x768xf32>
        affine.store %0, %alloc_63[%arg19, %arg20] : memref<768x3072xf32>
      }
    }
    %collapse_shape_64 = memref.collapse_shape %alloc_62 [[0, 1], [2]] : memref<1x128x768xf32> into memref<128x768xf32>
    %alloc_65 = memref.alloc() {alignment = 64 : i64} : memref<128x3072xf32>
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 3072 {
        affine.store %cst_5, %alloc_65[%arg19, %arg20] : memref<128x3072xf32>
      }
    }
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 3072 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %collapse_shape_64[%arg19, %arg21] : memref<128x768xf32>
          %1 = affine.load %alloc_63[%arg21, %arg20] : memref<768x3072xf32>
          %2 = affine.load %alloc_65[%arg19, %arg20] : memref<128x3072xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_65[%arg19, %arg20] : memref<128x3072xf32>
        }
      }
    }
    %alloc_66 = memref.alloc() {alignment = 64 : i64} : memref<128x3072xf32>
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 3072 {
        %0 = affine.load %alloc_65[%arg19, %arg20] : memref<128x3072xf32>
        %1 = affine.load %arg16[%arg20] : memref<3072xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %alloc_66[%arg19, %arg20] : memref<128x3072xf32>
      }
    }
    %expand_shape_67 = memref.expand_shape %alloc_66 [[0, 1], [2]] output_shape [1, 128, 3072] : memref<128x3072xf32> into memref<1x128x3072xf32>
    %alloc_68 = memref.alloc() {alignment = 64 : i64} : memref<1x128x3072xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 3072 {
          %0 = affine.load %expand_shape_67[%arg19, %arg20, %arg21] : memref<1x128x3072xf32>
          %1 = arith.divf %0, %cst : f32
          %2 = math.erf %1 : f32
          %3 = arith.addf %2, %cst_0 : f32
          %4 = arith.mulf %3, %cst_1 : f32
          %5 = arith.mulf %0, %4 : f32
          affine.store %5, %alloc_68[%arg19, %arg20, %arg21] : memref<1x128x3072xf32>
        }
      }
    }
    %alloc_69 = memref.alloc() {alignment = 64 : i64} : memref<3072x768xf32>
    affine.for %arg19 = 0 to 3072 {
      affine.for %arg20 = 0 to 768 {
        %0 = affine.load %arg17[%arg20, %arg19] : memref<768x3072xf32>
        affine.store %0, %alloc_69[%arg19, %arg20] : memref<3072x768xf32>
      }
    }
    %collapse_shape_70 = memref.collapse_shape %alloc_68 [[0, 1], [2]] : memref<1x128x3072xf32> into memref<128x3072xf32>
    %alloc_71 = memref.alloc() {alignment = 64 : i64} : memref<128x768xf32>
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        affine.store %cst_5, %alloc_71[%arg19, %arg20] : memref<128x768xf32>
      }
    }
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        affine.for %arg21 = 0 to 3072 {
          %0 = affine.load %collapse_shape_70[%arg19, %arg21] : memref<128x3072xf32>
          %1 = affine.load %alloc_69[%arg21, %arg20] : memref<3072x768xf32>
          %2 = affine.load %alloc_71[%arg19, %arg20] : memref<128x768xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_71[%arg19, %arg20] : memref<128x768xf32>
        }
      }
    }
    %alloc_72 = memref.alloc() {alignment = 64 : i64} : memref<128x768xf32>
    affine.for %arg19 = 0 to 128 {
      affine.for %arg20 = 0 to 768 {
        %0 = affine.load %alloc_71[%arg19, %arg20] : memref<128x768xf32>
        %1 = affine.load %arg18[%arg20] : memref<768xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %alloc_72[%arg19, %arg20] : memref<128x768xf32>
      }
    }
    %expand_shape_73 = memref.expand_shape %alloc_72 [[0, 1], [2]] output_shape [1, 128, 768] : memref<128x768xf32> into memref<1x128x768xf32>
    %alloc_74 = memref.alloc() {alignment = 64 : i64} : memref<1x128x768xf32>
    affine.for %arg19 = 0 to 1 {
      affine.for %arg20 = 0 to 128 {
        affine.for %arg21 = 0 to 768 {
          %0 = affine.load %alloc_52[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %1 = affine.load %expand_shape_73[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_74[%arg19, %arg20, %arg21] : memref<1x128x768xf32>
        }
      }
    }
    memref.dealloc %alloc : memref<1x128x768xf32>
    memref.dealloc %alloc_7 : memref<1x128x768xf32>
    memref.dealloc %alloc_8 : memref<1x128x1xf32>
    memref.dealloc %alloc_9 : memref<1x128x1xf32>
    memref.dealloc %alloc_10 : memref<1x128x768xf32>
    memref.dealloc %alloc_11 : memref<1x128x768xf32>
    memref.dealloc %alloc_12 : memref<1x128x1xf32>
    memref.dealloc %alloc_13 : memref<1x128x1xf32>
    memref.dealloc %alloc_14 : memref<1x128x1xf32>
    memref.dealloc %alloc_15 : memref<1x128x768xf32>
    memref.dealloc %alloc_16 : memref<1x128x768xf32>
    memref.dealloc %alloc_17 : memref<1x128x768xf32>
    memref.dealloc %alloc_18 : memref<768x768xf32>
    memref.dealloc %alloc_19 : memref<128x768xf32>
    memref.dealloc %alloc_20 : memref<128x768xf32>
    memref.dealloc %alloc_21 : memref<1x12x128x64xf32>
    memref.dealloc %alloc_22 : memref<768x768xf32>
    memref.dealloc %alloc_23 : memref<128x768xf32>
    memref.dealloc %alloc_24 : memref<128x768xf32>
    memref.dealloc %alloc_26 : memref<1x12x64x128xf32>
    memref.dealloc %alloc_27 : memref<768x768xf32>
    memref.dealloc %alloc_28 : memref<128x768xf32>
    memref.dealloc %alloc_29 : memref<128x768xf32>
    memref.dealloc %alloc_31 : memref<1x12x128x64xf32>
    memref.dealloc %alloc_34 : memref<12x128x128xf32>
    memref.dealloc %alloc_36 : memref<1x12x128x128xf32>
    memref.dealloc %alloc_37 : memref<1x12x128x1xf32>
    memref.dealloc %alloc_38 : memref<1x12x128x128xf32>
    memref.dealloc %alloc_39 : memref<1x12x128x128xf32>
    memref.dealloc %alloc_40 : memref<1x12x128x1xf32>
    memref.dealloc %alloc_41 : memref<1x12x128x128xf32>
    memref.dealloc %alloc_44 : memref<12x128x64xf32>
    memref.dealloc %alloc_46 : memref<1x128x12x64xf32>
    memref.dealloc %alloc_47 : memref<768x768xf32>
    memref.dealloc %alloc_49 : memref<128x768xf32>
    memref.dealloc %alloc_50 : memref<128x768xf32>
    memref.dealloc %alloc_52 : memref<1x128x768xf32>
    memref.dealloc %alloc_53 : memref<1x128x1xf32>
    memref.dealloc %alloc_54 : memref<1x128x1xf32>
    memref.dealloc %alloc_55 : memref<1x128x768xf32>
    memref.dealloc %alloc_56 : memref<1x128x768xf32>
    memref.dealloc %alloc_57 : memref<1x128x1xf32>
    memref.dealloc %alloc_58 : memref<1x128x1xf32>
    memref.dealloc %alloc_59 : memref<1x128x1xf32>
    memref.dealloc %alloc_60 : memref<1x128x768xf32>
    memref.dealloc %alloc_61 : memref<1x128x768xf32>
    memref.dealloc %alloc_62 : memref<1x128x768xf32>
    memref.dealloc %alloc_63 : memref<768x3072xf32>
    memref.dealloc %alloc_65 : memref<128x3072xf32>
    memref.dealloc %alloc_66 : memref<128x3072xf32>
    memref.dealloc %alloc_68 : memref<1x128x3072xf32>
    memref.dealloc %alloc_69 : memref<3072x768xf32>
    memref.dealloc %alloc_71 : memref<128x768xf32>
    memref.dealloc %alloc_72 : memref<128x768xf32>
    return %alloc_74 : memref<1x128x768xf32>
  }
  func.func @main() {
    %c98304 = arith.constant 98304 : index
    %c1099511628211_i64 = arith.constant 1099511628211 : i64
    %c700000_i64 = arith.constant 700000 : i64
    %c1000000000_i64 = arith.constant 1000000000 : i64
    %cst = arith.constant 0.000000e+00 : f64
    %c0_i64 = arith.constant 0 : i64
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c142543_i32 = arith.constant 142543 : i32
    %cst_0 = arith.constant -3.125000e-02 : f32
    %cst_1 = arith.constant 9.53674316E-7 : f32
    %c134624_i32 = arith.constant 134624 : i32
    %c126705_i32 = arith.constant 126705 : i32
    %c118786_i32 = arith.constant 118786 : i32
    %c110867_i32 = arith.constant 110867 : i32
    %c102948_i32 = arith.constant 102948 : i32
    %c95029_i32 = arith.constant 95029 : i32
    %c87110_i32 = arith.constant 87110 : i32
    %c79191_i32 = arith.constant 79191 : i32
    %c71272_i32 = arith.constant 71272 : i32
    %c63353_i32 = arith.constant 63353 : i32
    %c55434_i32 = arith.constant 55434 : i32
    %c47515_i32 = arith.constant 47515 : i32
    %cst_2 = arith.constant -6.250000e-02 : f32
    %cst_3 = arith.constant 1.90734863E-6 : f32
    %c39596_i32 = arith.constant 39596 : i32
    %c31677_i32 = arith.constant 31677 : i32
    %cst_4 = arith.constant 0.899999976 : f32
    %c23758_i32 = arith.constant 23758 : i32
    %cst_5 = arith.constant -1.000000e-01 : f32
    %cst_6 = arith.constant 3.05175786E-6 : f32
    %c15839_i32 = arith.constant 15839 : i32
    %cst_7 = arith.constant -1.000000e+00 : f32
    %cst_8 = arith.constant 3.05175781E-5 : f32
    %c7920_i32 = arith.constant 7920 : i32
    %c8192_i32 = arith.constant 8192 : i32
    %c16_i32 = arith.constant 16 : i32
    %c15_i32 = arith.constant 15 : i32
    %c1103515245_i32 = arith.constant 1103515245 : i32
    %c1_i32 = arith.constant 1 : i32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x128xi64>
    affine.for %arg0 = 0 to 1 {
      affine.for %arg1 = 0 to 128 {
        %2 = arith.index_cast %arg1 : index to i32
        %3 = arith.addi %2, %c1_i32 : i32
        %4 = arith.muli %3, %c1103515245_i32 : i32
        %5 = arith.shrui %4, %c15_i32 : i32
        %6 = arith.xori %4, %5 : i32
        %7 = arith.muli %6, %c1103515245_i32 : i32
        %8 = arith.shrui %7, %c16_i32 : i32
        %9 = arith.remui %8, %c8192_i32 : i32
        %10 = arith.extui %9 : i32 to i64
        affine.store %10, %alloc[%arg0, %arg1] : memref<1x128xi64>
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<8192x768xf32>
    affine.for %arg0 = 0 to 8192 {
      affine.for %arg1 = 0 to 768 {
        %2 = affine.apply #map(%arg0, %arg1)
        %3 = arith.index_cast %2 : index to i32
        %4 = arith.addi %3, %c7920_i32 : i32
        %5 = arith.muli %4, %c1103515245_i32 : i32
        %6 = arith.shrui %5, %c15_i32 : i32
        %7 = arith.xori %5, %6 : i32
        %8 = arith.muli %7, %c1103515245_i32 : i32
        %9 = arith.shrui %8, %c16_i32 : i32
        %10 = arith.uitofp %9 : i32 to f32
        %11 = arith.mulf %10, %cst_8 : f32
        %12 = arith.addf %11, %cst_7 : f32
        affine.store %12, %alloc_9[%arg0, %arg1] : memref<8192x768xf32>
      }
    }
    %alloc_10 = memref.alloc() {alignment = 64 : i64} : memref<128x768xf32>
    affine.for %arg0 = 0 to 128 {
      affine.for %arg1 = 0 to 768 {
        %2 = affine.apply #map(%arg0, %arg1)
        %3 = arith.index_cast %2 : index to i32
        %4 = arith.addi %3, %c15839_i32 : i32
        %5 = arith.muli %4, %c1103515245_i32 : i32
        %6 = arith.shrui %5, %c15_i32 : i32
        %7 = arith.xori %5, %6 : i32
        %8 = arith.muli %7, %c1103515245_i32 : i32
        %9 = arith.shrui %8, %c16_i32 : i32
        %10 = arith.uitofp %9 : i32 to f32
        %11 = arith.mulf %10, %cst_6 : f32
        %12 = arith.addf %11, %cst_5 : f32
        affine.store %12, %alloc_10[%arg0, %arg1] : memref<128x768xf32>
      }
    }
    %alloc_11 = memref.alloc() {alignment = 64 : i64} : memref<768xf32>
    affine.for %arg0 = 0 to 768 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c23758_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_6 : f32
      %11 = arith.addf %10, %cst_4 : f32
      affine.store %11, %alloc_11[%arg0] : memref<768xf32>
    }
    %alloc_12 = memref.alloc() {alignment = 64 : i64} : memref<768xf32>
    affine.for %arg0 = 0 to 768 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c31677_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_6 : f32
      %11 = arith.addf %10, %cst_5 : f32
      affine.store %11, %alloc_12[%arg0] : memref<768xf32>
    }
    %alloc_13 = memref.alloc() {alignment = 64 : i64} : memref<768x768xf32>
    affine.for %arg0 = 0 to 768 {
      affine.for %arg1 = 0 to 768 {
        %2 = affine.apply #map(%arg0, %arg1)
        %3 = arith.index_cast %2 : index to i32
        %4 = arith.addi %3, %c39596_i32 : i32
        %5 = arith.muli %4, %c1103515245_i32 : i32
        %6 = arith.shrui %5, %c15_i32 : i32
        %7 = arith.xori %5, %6 : i32
        %8 = arith.muli %7, %c1103515245_i32 : i32
        %9 = arith.shrui %8, %c16_i32 : i32
        %10 = arith.uitofp %9 : i32 to f32
        %11 = arith.mulf %10, %cst_3 : f32
        %12 = arith.addf %11, %cst_2 : f32
        affine.store %12, %alloc_13[%arg0, %arg1] : memref<768x768xf32>
      }
    }
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<768xf32>
    affine.for %arg0 = 0 to 768 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c47515_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_6 : f32
      %11 = arith.addf %10, %cst_5 : f32
      affine.store %11, %alloc_14[%arg0] : memref<768xf32>
    }
    %alloc_15 = memref.alloc() {alignment = 64 : i64} : memref<768x768xf32>
    affine.for %arg0 = 0 to 768 {
      affine.for %arg1 = 0 to 768 {
        %2 = affine.apply #map(%arg0, %arg1)
        %3 = arith.index_cast %2 : index to i32
        %4 = arith.addi %3, %c55434_i32 : i32
        %5 = arith.muli %4, %c1103515245_i32 : i32
        %6 = arith.shrui %5, %c15_i32 : i32
        %7 = arith.xori %5, %6 : i32
        %8 = arith.muli %7, %c1103515245_i32 : i32
        %9 = arith.shrui %8, %c16_i32 : i32
        %10 = arith.uitofp %9 : i32 to f32
        %11 = arith.mulf %10, %cst_3 : f32
        %12 = arith.addf %11, %cst_2 : f32
        affine.store %12, %alloc_15[%arg0, %arg1] : memref<768x768xf32>
      }
    }
    %alloc_16 = memref.alloc() {alignment = 64 : i64} : memref<768xf32>
    affine.for %arg0 = 0 to 768 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c63353_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_6 : f32
      %11 = arith.addf %10, %cst_5 : f32
      affine.store %11, %alloc_16[%arg0] : memref<768xf32>
    }
    %alloc_17 = memref.alloc() {alignment = 64 : i64} : memref<768x768xf32>
    affine.for %arg0 = 0 to 768 {
      affine.for %arg1 = 0 to 768 {
        %2 = affine.apply #map(%arg0, %arg1)
        %3 = arith.index_cast %2 : index to i32
        %4 = arith.addi %3, %c71272_i32 : i32
        %5 = arith.muli %4, %c1103515245_i32 : i32
        %6 = arith.shrui %5, %c15_i32 : i32
        %7 = arith.xori %5, %6 : i32
        %8 = arith.muli %7, %c1103515245_i32 : i32
        %9 = arith.shrui %8, %c16_i32 : i32
        %10 = arith.uitofp %9 : i32 to f32
        %11 = arith.mulf %10, %cst_3 : f32
        %12 = arith.addf %11, %cst_2 : f32
        affine.store %12, %alloc_17[%arg0, %arg1] : memref<768x768xf32>
      }
    }
    %alloc_18 = memref.alloc() {alignment = 64 : i64} : memref<768xf32>
    affine.for %arg0 = 0 to 768 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c79191_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_6 : f32
      %11 = arith.addf %10, %cst_5 : f32
      affine.store %11, %alloc_18[%arg0] : memref<768xf32>
    }
    %alloc_19 = memref.alloc() {alignment = 64 : i64} : memref<768x768xf32>
    affine.for %arg0 = 0 to 768 {
      affine.for %arg1 = 0 to 768 {
        %2 = affine.apply #map(%arg0, %arg1)
        %3 = arith.index_cast %2 : index to i32
        %4 = arith.addi %3, %c87110_i32 : i32
        %5 = arith.muli %4, %c1103515245_i32 : i32
        %6 = arith.shrui %5, %c15_i32 : i32
        %7 = arith.xori %5, %6 : i32
        %8 = arith.muli %7, %c1103515245_i32 : i32
        %9 = arith.shrui %8, %c16_i32 : i32
        %10 = arith.uitofp %9 : i32 to f32
        %11 = arith.mulf %10, %cst_3 : f32
        %12 = arith.addf %11, %cst_2 : f32
        affine.store %12, %alloc_19[%arg0, %arg1] : memref<768x768xf32>
      }
    }
    %alloc_20 = memref.alloc() {alignment = 64 : i64} : memref<768xf32>
    affine.for %arg0 = 0 to 768 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c95029_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_6 : f32
      %11 = arith.addf %10, %cst_5 : f32
      affine.store %11, %alloc_20[%arg0] : memref<768xf32>
    }
    %alloc_21 = memref.alloc() {alignment = 64 : i64} : memref<768xf32>
    affine.for %arg0 = 0 to 768 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c102948_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_6 : f32
      %11 = arith.addf %10, %cst_4 : f32
      affine.store %11, %alloc_21[%arg0] : memref<768xf32>
    }
    %alloc_22 = memref.alloc() {alignment = 64 : i64} : memref<768xf32>
    affine.for %arg0 = 0 to 768 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c110867_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_6 : f32
      %11 = arith.addf %10, %cst_5 : f32
      affine.store %11, %alloc_22[%arg0] : memref<768xf32>
    }
    %alloc_23 = memref.alloc() {alignment = 64 : i64} : memref<3072x768xf32>
    affine.for %arg0 = 0 to 3072 {
      affine.for %arg1 = 0 to 768 {
        %2 = affine.apply #map(%arg0, %arg1)
        %3 = arith.index_cast %2 : index to i32
        %4 = arith.addi %3, %c118786_i32 : i32
        %5 = arith.muli %4, %c1103515245_i32 : i32
        %6 = arith.shrui %5, %c15_i32 : i32
        %7 = arith.xori %5, %6 : i32
        %8 = arith.muli %7, %c1103515245_i32 : i32
        %9 = arith.shrui %8, %c16_i32 : i32
        %10 = arith.uitofp %9 : i32 to f32
        %11 = arith.mulf %10, %cst_3 : f32
        %12 = arith.addf %11, %cst_2 : f32
        affine.store %12, %alloc_23[%arg0, %arg1] : memref<3072x768xf32>
      }
    }
    %alloc_24 = memref.alloc() {alignment = 64 : i64} : memref<3072xf32>
    affine.for %arg0 = 0 to 3072 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c126705_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_6 : f32
      %11 = arith.addf %10, %cst_5 : f32
      affine.store %11, %alloc_24[%arg0] : memref<3072xf32>
    }
    %alloc_25 = memref.alloc() {alignment = 64 : i64} : memref<768x3072xf32>
    affine.for %arg0 = 0 to 768 {
      affine.for %arg1 = 0 to 3072 {
        %2 = affine.apply #map1(%arg0, %arg1)
        %3 = arith.index_cast %2 : index to i32
        %4 = arith.addi %3, %c134624_i32 : i32
        %5 = arith.muli %4, %c1103515245_i32 : i32
        %6 = arith.shrui %5, %c15_i32 : i32
        %7 = arith.xori %5, %6 : i32
        %8 = arith.muli %7, %c1103515245_i32 : i32
        %9 = arith.shrui %8, %c16_i32 : i32
        %10 = arith.uitofp %9 : i32 to f32
        %11 = arith.mulf %10, %cst_1 : f32
        %12 = arith.addf %11, %cst_0 : f32
        affine.store %12, %alloc_25[%arg0, %arg1] : memref<768x3072xf32>
      }
    }
    %alloc_26 = memref.alloc() {alignment = 64 : i64} : memref<768xf32>
    affine.for %arg0 = 0 to 768 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c142543_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_6 : f32
      %11 = arith.addf %10, %cst_5 : f32
      affine.store %11, %alloc_26[%arg0] : memref<768xf32>
    }
    %0 = call @clock() : () -> i64
    %1:3 = scf.while (%arg0 = %c1000000000_i64) : (i64) -> (i64, i64, f64) {
      %2 = func.call @clock() : () -> i64
      %3 = func.call @forward(%alloc, %alloc_9, %alloc_10, %alloc_11, %alloc_12, %alloc_13, %alloc_14, %alloc_15, %alloc_16, %alloc_17, %alloc_18, %alloc_19, %alloc_20, %alloc_21, %alloc_22, %alloc_23, %alloc_24, %alloc_25, %alloc_26) : (memref<1x128xi64>, memref<8192x768xf32>, memref<128x768xf32>, memref<768xf32>, memref<768xf32>, memref<768x768xf32>, memref<768xf32>, memref<768x768xf32>, memref<768xf32>, memref<768x768xf32>, memref<768xf32>, memref<768x768xf32>, memref<768xf32>, memref<768xf32>, memref<768xf32>, memref<3072x768xf32>, memref<3072xf32>, memref<768x3072xf32>, memref<768xf32>) -> memref<1x128x768xf32>
      %4 = func.call @clock() : () -> i64
      %collapse_shape = memref.collapse_shape %3 [[0, 1, 2]] : memref<1x128x768xf32> into memref<98304xf32>
      %5:2 = scf.for %arg1 = %c0 to %c98304 step %c1 iter_args(%arg2 = %c0_i64, %arg3 = %cst) -> (i64, f64) {
        %10 = memref.load %collapse_shape[%arg1] : memref<98304xf32>
        %11 = arith.bitcast %10 : f32 to i32
        %12 = arith.extui %11 : i32 to i64
        %13 = arith.xori %arg2, %12 : i64
        %14 = arith.muli %13, %c1099511628211_i64 : i64
        %15 = math.absf %10 : f32
        %16 = arith.extf %15 : f32 to f64
        %17 = arith.addf %arg3, %16 : f64
        scf.yield %14, %17 : i64, f64
      }
      %6 = arith.subi %4, %2 : i64
      %7 = arith.minsi %6, %arg0 : i64
      %8 = arith.subi %4, %0 : i64
      %9 = arith.cmpi slt, %8, %c700000_i64 : i64
      %base_buffer, %offset, %sizes:3, %strides:3 = memref.extract_strided_metadata %3 : memref<1x128x768xf32> -> memref<f32>, index, index, index, index, index, index, index
      memref.dealloc %base_buffer : memref<f32>
      scf.condition(%9) %7, %5#0, %5#1 : i64, i64, f64
    } do {
    ^bb0(%arg0: i64, %arg1: i64, %arg2: f64):
      scf.yield %arg0 : i64
    }
    vector.print %1#1 : i64
    vector.print %1#2 : f64
    vector.print %1#0 : i64
    memref.dealloc %alloc : memref<1x128xi64>
    memref.dealloc %alloc_9 : memref<8192x768xf32>
    memref.dealloc %alloc_10 : memref<128x768xf32>
    memref.dealloc %alloc_11 : memref<768xf32>
    memref.dealloc %alloc_12 : memref<768xf32>
    memref.dealloc %alloc_13 : memref<768x768xf32>
    memref.dealloc %alloc_14 : memref<768xf32>
    memref.dealloc %alloc_15 : memref<768x768xf32>
    memref.dealloc %alloc_16 : memref<768xf32>
    memref.dealloc %alloc_17 : memref<768x768xf32>
    memref.dealloc %alloc_18 : memref<768xf32>
    memref.dealloc %alloc_19 : memref<768x768xf32>
    memref.dealloc %alloc_20 : memref<768xf32>
    memref.dealloc %alloc_21 : memref<768xf32>
    memref.dealloc %alloc_22 : memref<768xf32>
    memref.dealloc %alloc_23 : memref<3072x768xf32>
    memref.dealloc %alloc_24 : memref<3072xf32>
    memref.dealloc %alloc_25 : memref<768x3072xf32>
    memref.dealloc %alloc_26 : memref<768xf32>
    return
  }
}

