#map = affine_map<(d0, d1, d2) -> (d0 * 50176 + d1 * 224 + d2)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0 * 147 + d1 * 49 + d2 * 7 + d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0 * 576 + d1 * 9 + d2 * 3 + d3)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0 * 1152 + d1 * 9 + d2 * 3 + d3)>
#map4 = affine_map<(d0, d1) -> (d0 * 64 + d1)>
module {
  func.func private @clock() -> i64
  func.func @forward(%arg0: memref<1x3x224x224xf32>, %arg1: memref<64x3x7x7xf32>, %arg2: memref<64xf32>, %arg3: memref<64xf32>, %arg4: memref<64xf32>, %arg5: memref<64xf32>, %arg6: memref<64x64x3x3xf32>, %arg7: memref<64xf32>, %arg8: memref<64xf32>, %arg9: memref<64xf32>, %arg10: memref<64xf32>, %arg11: memref<64x64x3x3xf32>, %arg12: memref<64xf32>, %arg13: memref<64xf32>, %arg14: memref<64xf32>, %arg15: memref<64xf32>, %arg16: memref<128x64x3x3xf32>, %arg17: memref<128xf32>, %arg18: memref<128xf32>, %arg19: memref<128xf32>, %arg20: memref<128xf32>, %arg21: memref<128x128x3x3xf32>, %arg22: memref<128xf32>, %arg23: memref<128xf32>, %arg24: memref<128xf32>, %arg25: memref<128xf32>, %arg26: memref<128x64x1x1xf32>, %arg27: memref<128xf32>, %arg28: memref<128xf32>, %arg29: memref<128xf32>, %arg30: memref<128xf32>) -> memref<1x128x14x14xf32> attributes {no_inline} {
    %cst = arith.constant 4.000000e+00 : f32
    %cst_0 = arith.constant 9.99999974E-6 : f32
    %cst_1 = arith.constant 0.000000e+00 : f32
    %cst_2 = arith.constant 0xFF800000 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x3x230x230xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 3 {
        affine.for %arg33 = 0 to 230 {
          affine.for %arg34 = 0 to 230 {
            affine.store %cst_1, %alloc[%arg31, %arg32, %arg33, %arg34] : memref<1x3x230x230xf32>
          }
        }
      }
    }
    %subview = memref.subview %alloc[0, 0, 3, 3] [1, 3, 224, 224] [1, 1, 1, 1] : memref<1x3x230x230xf32> to memref<1x3x224x224xf32, strided<[158700, 52900, 230, 1], offset: 693>>
    memref.copy %arg0, %subview : memref<1x3x224x224xf32> to memref<1x3x224x224xf32, strided<[158700, 52900, 230, 1], offset: 693>>
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<1x64x112x112xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 112 {
          affine.for %arg34 = 0 to 112 {
            affine.store %cst_1, %alloc_3[%arg31, %arg32, %arg33, %arg34] : memref<1x64x112x112xf32>
          }
        }
      }
    }
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 112 {
          affine.for %arg34 = 0 to 112 {
            affine.for %arg35 = 0 to 3 {
              affine.for %arg36 = 0 to 7 {
                affine.for %arg37 = 0 to 7 {
                  %0 = affine.load %alloc[%arg31, %arg35, %arg33 * 2 + %arg36, %arg34 * 2 + %arg37] : memref<1x3x230x230xf32>
                  %1 = affine.load %arg1[%arg32, %arg35, %arg36, %arg37] : memref<64x3x7x7xf32>
                  %2 = affine.load %alloc_3[%arg31, %arg32, %arg33, %arg34] : memref<1x64x112x112xf32>
                  %3 = arith.mulf %0, %1 : f32
                  %4 = arith.addf %2, %3 : f32
                  affine.store %4, %alloc_3[%arg31, %arg32, %arg33, %arg34] : memref<1x64x112x112xf32>
                }
              }
            }
          }
        }
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<1x64x112x112xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 112 {
          affine.for %arg34 = 0 to 112 {
            %0 = affine.load %alloc_3[%arg31, %arg32, %arg33, %arg34] : memref<1x64x112x112xf32>
            %1 = affine.load %arg2[%arg32] : memref<64xf32>
            %2 = affine.load %arg3[%arg32] : memref<64xf32>
            %3 = affine.load %arg4[%arg32] : memref<64xf32>
            %4 = affine.load %arg5[%arg32] : memref<64xf32>
            %5 = arith.addf %4, %cst_0 : f32
            %6 = math.rsqrt %5 : f32
            %7 = arith.subf %0, %3 : f32
            %8 = arith.mulf %7, %6 : f32
            %9 = arith.mulf %8, %1 : f32
            %10 = arith.addf %9, %2 : f32
            affine.store %10, %alloc_4[%arg31, %arg32, %arg33, %arg34] : memref<1x64x112x112xf32>
          }
        }
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<1x64x112x112xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 112 {
          affine.for %arg34 = 0 to 112 {
            %0 = affine.load %alloc_4[%arg31, %arg32, %arg33, %arg34] : memref<1x64x112x112xf32>
            %1 = arith.cmpf ugt, %0, %cst_1 : f32
            %2 = arith.select %1, %0, %cst_1 : f32
            affine.store %2, %alloc_5[%arg31, %arg32, %arg33, %arg34] : memref<1x64x112x112xf32>
          }
        }
      }
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<1x64x114x114xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 114 {
          affine.for %arg34 = 0 to 114 {
            affine.store %cst_2, %alloc_6[%arg31, %arg32, %arg33, %arg34] : memref<1x64x114x114xf32>
          }
        }
      }
    }
    %subview_7 = memref.subview %alloc_6[0, 0, 1, 1] [1, 64, 112, 112] [1, 1, 1, 1] : memref<1x64x114x114xf32> to memref<1x64x112x112xf32, strided<[831744, 12996, 114, 1], offset: 115>>
    memref.copy %alloc_5, %subview_7 : memref<1x64x112x112xf32> to memref<1x64x112x112xf32, strided<[831744, 12996, 114, 1], offset: 115>>
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<1x64x56x56xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 56 {
          affine.for %arg34 = 0 to 56 {
            affine.store %cst_2, %alloc_8[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
          }
        }
      }
    }
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 56 {
          affine.for %arg34 = 0 to 56 {
            affine.for %arg35 = 0 to 3 {
              affine.for %arg36 = 0 to 3 {
                %0 = affine.load %alloc_6[%arg31, %arg32, %arg33 * 2 + %arg35, %arg34 * 2 + %arg36] : memref<1x64x114x114xf32>
                %1 = affine.load %alloc_8[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
                %2 = arith.maximumf %1, %0 : f32
                affine.store %2, %alloc_8[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
              }
            }
          }
        }
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<1x64x58x58xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 58 {
          affine.for %arg34 = 0 to 58 {
            affine.store %cst_1, %alloc_9[%arg31, %arg32, %arg33, %arg34] : memref<1x64x58x58xf32>
          }
        }
      }
    }
    %subview_10 = memref.subview %alloc_9[0, 0, 1, 1] [1, 64, 56, 56] [1, 1, 1, 1] : memref<1x64x58x58xf32> to memref<1x64x56x56xf32, strided<[215296, 3364, 58, 1], offset: 59>>
    memref.copy %alloc_8, %subview_10 : memref<1x64x56x56xf32> to memref<1x64x56x56xf32, strided<[215296, 3364, 58, 1], offset: 59>>
    %alloc_11 = memref.alloc() {alignment = 64 : i64} : memref<1x64x56x56xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 56 {
          affine.for %arg34 = 0 to 56 {
            affine.store %cst_1, %alloc_11[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
          }
        }
      }
    }
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 56 {
          affine.for %arg34 = 0 to 56 {
            affine.for %arg35 = 0 to 64 {
              affine.for %arg36 = 0 to 3 {
                affine.for %arg37 = 0 to 3 {
                  %0 = affine.load %alloc_9[%arg31, %arg35, %arg33 + %arg36, %arg34 + %arg37] : memref<1x64x58x58xf32>
                  %1 = affine.load %arg6[%arg32, %arg35, %arg36, %arg37] : memref<64x64x3x3xf32>
                  %2 = affine.load %alloc_11[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
                  %3 = arith.mulf %0, %1 : f32
                  %4 = arith.addf %2, %3 : f32
                  affine.store %4, %alloc_11[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
                }
              }
            }
          }
        }
      }
    }
    %alloc_12 = memref.alloc() {alignment = 64 : i64} : memref<1x64x56x56xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 56 {
          affine.for %arg34 = 0 to 56 {
            %0 = affine.load %alloc_11[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
            %1 = affine.load %arg7[%arg32] : memref<64xf32>
            %2 = affine.load %arg8[%arg32] : memref<64xf32>
            %3 = affine.load %arg9[%arg32] : memref<64xf32>
            %4 = affine.load %arg10[%arg32] : memref<64xf32>
            %5 = arith.addf %4, %cst_0 : f32
            %6 = math.rsqrt %5 : f32
            %7 = arith.subf %0, %3 : f32
            %8 = arith.mulf %7, %6 : f32
            %9 = arith.mulf %8, %1 : f32
            %10 = arith.addf %9, %2 : f32
            affine.store %10, %alloc_12[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
          }
        }
      }
    }
    %alloc_13 = memref.alloc() {alignment = 64 : i64} : memref<1x64x56x56xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 56 {
          affine.for %arg34 = 0 to 56 {
            %0 = affine.load %alloc_12[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
            %1 = arith.cmpf ugt, %0, %cst_1 : f32
            %2 = arith.select %1, %0, %cst_1 : f32
            affine.store %2, %alloc_13[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
          }
        }
      }
    }
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<1x64x58x58xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 58 {
          affine.for %arg34 = 0 to 58 {
            affine.store %cst_1, %alloc_14[%arg31, %arg32, %arg33, %arg34] : memref<1x64x58x58xf32>
          }
        }
      }
    }
    %subview_15 = memref.subview %alloc_14[0, 0, 1, 1] [1, 64, 56, 56] [1, 1, 1, 1] : memref<1x64x58x58xf32> to memref<1x64x56x56xf32, strided<[215296, 3364, 58, 1], offset: 59>>
    memref.copy %alloc_13, %subview_15 : memref<1x64x56x56xf32> to memref<1x64x56x56xf32, strided<[215296, 3364, 58, 1], offset: 59>>
    %alloc_16 = memref.alloc() {alignment = 64 : i64} : memref<1x64x56x56xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 56 {
          affine.for %arg34 = 0 to 56 {
            affine.store %cst_1, %alloc_16[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
          }
        }
      }
    }
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 56 {
          affine.for %arg34 = 0 to 56 {
            affine.for %arg35 = 0 to 64 {
              affine.for %arg36 = 0 to 3 {
                affine.for %arg37 = 0 to 3 {
                  %0 = affine.load %alloc_14[%arg31, %arg35, %arg33 + %arg36, %arg34 + %arg37] : memref<1x64x58x58xf32>
                  %1 = affine.load %arg11[%arg32, %arg35, %arg36, %arg37] : memref<64x64x3x3xf32>
                  %2 = affine.load %alloc_16[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
                  %3 = arith.mulf %0, %1 : f32
                  %4 = arith.addf %2, %3 : f32
                  affine.store %4, %alloc_16[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
                }
              }
            }
          }
        }
      }
    }
    %alloc_17 = memref.alloc() {alignment = 64 : i64} : memref<1x64x56x56xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 56 {
          affine.for %arg34 = 0 to 56 {
            %0 = affine.load %alloc_16[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
            %1 = affine.load %arg12[%arg32] : memref<64xf32>
            %2 = affine.load %arg13[%arg32] : memref<64xf32>
            %3 = affine.load %arg14[%arg32] : memref<64xf32>
            %4 = affine.load %arg15[%arg32] : memref<64xf32>
            %5 = arith.addf %4, %cst_0 : f32
            %6 = math.rsqrt %5 : f32
            %7 = arith.subf %0, %3 : f32
            %8 = arith.mulf %7, %6 : f32
            %9 = arith.mulf %8, %1 : f32
            %10 = arith.addf %9, %2 : f32
            affine.store %10, %alloc_17[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
          }
        }
      }
    }
    %alloc_18 = memref.alloc() {alignment = 64 : i64} : memref<1x64x56x56xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 56 {
          affine.for %arg34 = 0 to 56 {
            %0 = affine.load %alloc_17[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
            %1 = affine.load %alloc_8[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
            %2 = arith.addf %0, %1 : f32
            affine.store %2, %alloc_18[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
          }
        }
      }
    }
    %alloc_19 = memref.alloc() {alignment = 64 : i64} : memref<1x64x56x56xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 56 {
          affine.for %arg34 = 0 to 56 {
            %0 = affine.load %alloc_18[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
            %1 = arith.cmpf ugt, %0, %cst_1 : f32
            %2 = arith.select %1, %0, %cst_1 : f32
            affine.store %2, %alloc_19[%arg31, %arg32, %arg33, %arg34] : memref<1x64x56x56xf32>
          }
        }
      }
    }
    %alloc_20 = memref.alloc() {alignment = 64 : i64} : memref<1x64x58x58xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 64 {
        affine.for %arg33 = 0 to 58 {
          affine.for %arg34 = 0 to 58 {
            affine.store %cst_1, %alloc_20[%arg31, %arg32, %arg33, %arg34] : memref<1x64x58x58xf32>
          }
        }
      }
    }
    %subview_21 = memref.subview %alloc_20[0, 0, 1, 1] [1, 64, 56, 56] [1, 1, 1, 1] : memref<1x64x58x58xf32> to memref<1x64x56x56xf32, strided<[215296, 3364, 58, 1], offset: 59>>
    memref.copy %alloc_19, %subview_21 : memref<1x64x56x56xf32> to memref<1x64x56x56xf32, strided<[215296, 3364, 58, 1], offset: 59>>
    %alloc_22 = memref.alloc() {alignment = 64 : i64} : memref<1x128x28x28xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 28 {
          affine.for %arg34 = 0 to 28 {
            affine.store %cst_1, %alloc_22[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
          }
        }
      }
    }
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 28 {
          affine.for %arg34 = 0 to 28 {
            affine.for %arg35 = 0 to 64 {
              affine.for %arg36 = 0 to 3 {
                affine.for %arg37 = 0 to 3 {
                  %0 = affine.load %alloc_20[%arg31, %arg35, %arg33 * 2 + %arg36, %arg34 * 2 + %arg37] : memref<1x64x58x58xf32>
                  %1 = affine.load %arg16[%arg32, %arg35, %arg36, %arg37] : memref<128x64x3x3xf32>
                  %2 = affine.load %alloc_22[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
                  %3 = arith.mulf %0, %1 : f32
                  %4 = arith.addf %2, %3 : f32
                  affine.store %4, %alloc_22[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
                }
              }
            }
          }
        }
      }
    }
    %alloc_23 = memref.alloc() {alignment = 64 : i64} : memref<1x128x28x28xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 28 {
          affine.for %arg34 = 0 to 28 {
            %0 = affine.load %alloc_22[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
            %1 = affine.load %arg17[%arg32] : memref<128xf32>
            %2 = affine.load %arg18[%arg32] : memref<128xf32>
            %3 = affine.load %arg19[%arg32] : memref<128xf32>
            %4 = affine.load %arg20[%arg32] : memref<128xf32>
            %5 = arith.addf %4, %cst_0 : f32
            %6 = math.rsqrt %5 : f32
            %7 = arith.subf %0, %3 : f32
            %8 = arith.mulf %7, %6 : f32
            %9 = arith.mulf %8, %1 : f32
            %10 = arith.addf %9, %2 : f32
            affine.store %10, %alloc_23[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
          }
        }
      }
    }
    %alloc_24 = memref.alloc() {alignment = 64 : i64} : memref<1x128x28x28xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 28 {
          affine.for %arg34 = 0 to 28 {
            %0 = affine.load %alloc_23[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
            %1 = arith.cmpf ugt, %0, %cst_1 : f32
            %2 = arith.select %1, %0, %cst_1 : f32
            affine.store %2, %alloc_24[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
          }
        }
      }
    }
    %alloc_25 = memref.alloc() {alignment = 64 : i64} : memref<1x128x30x30xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 30 {
          affine.for %arg34 = 0 to 30 {
            affine.store %cst_1, %alloc_25[%arg31, %arg32, %arg33, %arg34] : memref<1x128x30x30xf32>
          }
        }
      }
    }
    %subview_26 = memref.subview %alloc_25[0, 0, 1, 1] [1, 128, 28, 28] [1, 1, 1, 1] : memref<1x128x30x30xf32> to memref<1x128x28x28xf32, strided<[115200, 900, 30, 1], offset: 31>>
    memref.copy %alloc_24, %subview_26 : memref<1x128x28x28xf32> to memref<1x128x28x28xf32, strided<[115200, 900, 30, 1], offset: 31>>
    %alloc_27 = memref.alloc() {alignment = 64 : i64} : memref<1x128x28x28xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 28 {
          affine.for %arg34 = 0 to 28 {
            affine.store %cst_1, %alloc_27[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
          }
        }
      }
    }
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 28 {
          affine.for %arg34 = 0 to 28 {
            affine.for %arg35 = 0 to 128 {
              affine.for %arg36 = 0 to 3 {
                affine.for %arg37 = 0 to 3 {
                  %0 = affine.load %alloc_25[%arg31, %arg35, %arg33 + %arg36, %arg34 + %arg37] : memref<1x128x30x30xf32>
                  %1 = affine.load %arg21[%arg32, %arg35, %arg36, %arg37] : memref<128x128x3x3xf32>
                  %2 = affine.load %alloc_27[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
                  %3 = arith.mulf %0, %1 : f32
                  %4 = arith.addf %2, %3 : f32
                  affine.store %4, %alloc_27[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
                }
              }
            }
          }
        }
      }
    }
    %alloc_28 = memref.alloc() {alignment = 64 : i64} : memref<1x128x28x28xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 28 {
          affine.for %arg34 = 0 to 28 {
            %0 = affine.load %alloc_27[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
            %1 = affine.load %arg22[%arg32] : memref<128xf32>
            %2 = affine.load %arg23[%arg32] : memref<128xf32>
            %3 = affine.load %arg24[%arg32] : memref<128xf32>
            %4 = affine.load %arg25[%arg32] : memref<128xf32>
            %5 = arith.addf %4, %cst_0 : f32
            %6 = math.rsqrt %5 : f32
            %7 = arith.subf %0, %3 : f32
            %8 = arith.mulf %7, %6 : f32
            %9 = arith.mulf %8, %1 : f32
            %10 = arith.addf %9, %2 : f32
            affine.store %10, %alloc_28[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
          }
        }
      }
    }
    %alloc_29 = memref.alloc() {alignment = 64 : i64} : memref<1x128x28x28xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 28 {
          affine.for %arg34 = 0 to 28 {
            affine.store %cst_1, %alloc_29[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
          }
        }
      }
    }
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 28 {
          affine.for %arg34 = 0 to 28 {
            affine.for %arg35 = 0 to 64 {
              affine.for %arg36 = 0 to 1 {
                affine.for %arg37 = 0 to 1 {
                  %0 = affine.load %alloc_19[%arg31, %arg35, %arg33 * 2 + %arg36, %arg34 * 2 + %arg37] : memref<1x64x56x56xf32>
                  %1 = affine.load %arg26[%arg32, %arg35, %arg36, %arg37] : memref<128x64x1x1xf32>
                  %2 = affine.load %alloc_29[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
                  %3 = arith.mulf %0, %1 : f32
                  %4 = arith.addf %2, %3 : f32
                  affine.store %4, %alloc_29[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
                }
              }
            }
          }
        }
      }
    }
    %alloc_30 = memref.alloc() {alignment = 64 : i64} : memref<1x128x28x28xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 28 {
          affine.for %arg34 = 0 to 28 {
            %0 = affine.load %alloc_29[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
            %1 = affine.load %arg27[%arg32] : memref<128xf32>
            %2 = affine.load %arg28[%arg32] : memref<128xf32>
            %3 = affine.load %arg29[%arg32] : memref<128xf32>
            %4 = affine.load %arg30[%arg32] : memref<128xf32>
            %5 = arith.addf %4, %cst_0 : f32
            %6 = math.rsqrt %5 : f32
            %7 = arith.subf %0, %3 : f32
            %8 = arith.mulf %7, %6 : f32
            %9 = arith.mulf %8, %1 : f32
            %10 = arith.addf %9, %2 : f32
            affine.store %10, %alloc_30[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
          }
        }
      }
    }
    %alloc_31 = memref.alloc() {alignment = 64 : i64} : memref<1x128x28x28xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 28 {
          affine.for %arg34 = 0 to 28 {
            %0 = affine.load %alloc_28[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
            %1 = affine.load %alloc_30[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
            %2 = arith.addf %0, %1 : f32
            affine.store %2, %alloc_31[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
          }
        }
      }
    }
    %alloc_32 = memref.alloc() {alignment = 64 : i64} : memref<1x128x28x28xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 28 {
          affine.for %arg34 = 0 to 28 {
            %0 = affine.load %alloc_31[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
            %1 = arith.cmpf ugt, %0, %cst_1 : f32
            %2 = arith.select %1, %0, %cst_1 : f32
            affine.store %2, %alloc_32[%arg31, %arg32, %arg33, %arg34] : memref<1x128x28x28xf32>
          }
        }
      }
    }
    %alloc_33 = memref.alloc() {alignment = 64 : i64} : memref<1x128x14x14xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 14 {
          affine.for %arg34 = 0 to 14 {
            affine.store %cst_1, %alloc_33[%arg31, %arg32, %arg33, %arg34] : memref<1x128x14x14xf32>
          }
        }
      }
    }
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 14 {
          affine.for %arg34 = 0 to 14 {
            affine.for %arg35 = 0 to 2 {
              affine.for %arg36 = 0 to 2 {
                %0 = affine.load %alloc_32[%arg31, %arg32, %arg33 * 2 + %arg35, %arg34 * 2 + %arg36] : memref<1x128x28x28xf32>
                %1 = affine.load %alloc_33[%arg31, %arg32, %arg33, %arg34] : memref<1x128x14x14xf32>
                %2 = arith.addf %1, %0 : f32
                affine.store %2, %alloc_33[%arg31, %arg32, %arg33, %arg34] : memref<1x128x14x14xf32>
              }
            }
          }
        }
      }
    }
    %alloc_34 = memref.alloc() {alignment = 64 : i64} : memref<1x128x14x14xf32>
    affine.for %arg31 = 0 to 1 {
      affine.for %arg32 = 0 to 128 {
        affine.for %arg33 = 0 to 14 {
          affine.for %arg34 = 0 to 14 {
            %0 = affine.load %alloc_33[%arg31, %arg32, %arg33, %arg34] : memref<1x128x14x14xf32>
            %1 = arith.divf %0, %cst : f32
            affine.store %1, %alloc_34[%arg31, %arg32, %arg33, %arg34] : memref<1x128x14x14xf32>
          }
        }
      }
    }
    memref.dealloc %alloc : memref<1x3x230x230xf32>
    memref.dealloc %alloc_3 : memref<1x64x112x112xf32>
    memref.dealloc %alloc_4 : memref<1x64x112x112xf32>
    memref.dealloc %alloc_5 : memref<1x64x112x112xf32>
    memref.dealloc %alloc_6 : memref<1x64x114x114xf32>
    memref.dealloc %alloc_8 : memref<1x64x56x56xf32>
    memref.dealloc %alloc_9 : memref<1x64x58x58xf32>
    memref.dealloc %alloc_11 : memref<1x64x56x56xf32>
    memref.dealloc %alloc_12 : memref<1x64x56x56xf32>
    memref.dealloc %alloc_13 : memref<1x64x56x56xf32>
    memref.dealloc %alloc_14 : memref<1x64x58x58xf32>
    memref.dealloc %alloc_16 : memref<1x64x56x56xf32>
    memref.dealloc %alloc_17 : memref<1x64x56x56xf32>
    memref.dealloc %alloc_18 : memref<1x64x56x56xf32>
    memref.dealloc %alloc_19 : memref<1x64x56x56xf32>
    memref.dealloc %alloc_20 : memref<1x64x58x58xf32>
    memref.dealloc %alloc_22 : memref<1x128x28x28xf32>
    memref.dealloc %alloc_23 : memref<1x128x28x28xf32>
    memref.dealloc %alloc_24 : memref<1x128x28x28xf32>
    memref.dealloc %alloc_25 : memref<1x128x30x30xf32>
    memref.dealloc %alloc_27 : memref<1x128x28x28xf32>
    memref.dealloc %alloc_28 : memref<1x128x28x28xf32>
    memref.dealloc %alloc_29 : memref<1x128x28x28xf32>
    memref.dealloc %alloc_30 : memref<1x128x28x28xf32>
    memref.dealloc %alloc_31 : memref<1x128x28x28xf32>
    memref.dealloc %alloc_32 : memref<1x128x28x28xf32>
    memref.dealloc %alloc_33 : memref<1x128x14x14xf32>
    return %alloc_34 : memref<1x128x14x14xf32>
  }
  func.func @main() {
    %c25088 = arith.constant 25088 : index
    %c1099511628211_i64 = arith.constant 1099511628211 : i64
    %c700000_i64 = arith.constant 700000 : i64
    %c1000000000_i64 = arith.constant 1000000000 : i64
    %cst = arith.constant 0.000000e+00 : f64
    %c0_i64 = arith.constant 0 : i64
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c237571_i32 = arith.constant 237571 : i32
    %c229652_i32 = arith.constant 229652 : i32
    %c221733_i32 = arith.constant 221733 : i32
    %c213814_i32 = arith.constant 213814 : i32
    %cst_0 = arith.constant -0.306186229 : f32
    %cst_1 = arith.constant 9.34406216E-6 : f32
    %c205895_i32 = arith.constant 205895 : i32
    %c197976_i32 = arith.constant 197976 : i32
    %c190057_i32 = arith.constant 190057 : i32
    %c182138_i32 = arith.constant 182138 : i32
    %c174219_i32 = arith.constant 174219 : i32
    %cst_2 = arith.constant -0.0721687824 : f32
    %cst_3 = arith.constant 2.20241645E-6 : f32
    %c166300_i32 = arith.constant 166300 : i32
    %c158381_i32 = arith.constant 158381 : i32
    %c150462_i32 = arith.constant 150462 : i32
    %c142543_i32 = arith.constant 142543 : i32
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
    %cst_4 = arith.constant -0.102062069 : f32
    %cst_5 = arith.constant 3.11468739E-6 : f32
    %c47515_i32 = arith.constant 47515 : i32
    %c39596_i32 = arith.constant 39596 : i32
    %c31677_i32 = arith.constant 31677 : i32
    %cst_6 = arith.constant -1.000000e-01 : f32
    %c23758_i32 = arith.constant 23758 : i32
    %cst_7 = arith.constant 0.899999976 : f32
    %cst_8 = arith.constant 3.05175786E-6 : f32
    %c15839_i32 = arith.constant 15839 : i32
    %cst_9 = arith.constant -0.20203051 : f32
    %cst_10 = arith.constant 6.16548186E-6 : f32
    %c7920_i32 = arith.constant 7920 : i32
    %cst_11 = arith.constant -1.000000e+00 : f32
    %cst_12 = arith.constant 3.05175781E-5 : f32
    %c16_i32 = arith.constant 16 : i32
    %c15_i32 = arith.constant 15 : i32
    %c1103515245_i32 = arith.constant 1103515245 : i32
    %c1_i32 = arith.constant 1 : i32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x3x224x224xf32>
    affine.for %arg0 = 0 to 1 {
      affine.for %arg1 = 0 to 3 {
        affine.for %arg2 = 0 to 224 {
          affine.for %arg3 = 0 to 224 {
            %2 = affine.apply #map(%arg1, %arg2, %arg3)
            %3 = arith.index_cast %2 : index to i32
            %4 = arith.addi %3, %c1_i32 : i32
            %5 = arith.muli %4, %c1103515245_i32 : i32
            %6 = arith.shrui %5, %c15_i32 : i32
            %7 = arith.xori %5, %6 : i32
            %8 = arith.muli %7, %c1103515245_i32 : i32
            %9 = arith.shrui %8, %c16_i32 : i32
            %10 = arith.uitofp %9 : i32 to f32
            %11 = arith.mulf %10, %cst_12 : f32
            %12 = arith.addf %11, %cst_11 : f32
            affine.store %12, %alloc[%arg0, %arg1, %arg2, %arg3] : memref<1x3x224x224xf32>
          }
        }
      }
    }
    %alloc_13 = memref.alloc() {alignment = 64 : i64} : memref<64x3x7x7xf32>
    affine.for %arg0 = 0 to 64 {
      affine.for %arg1 = 0 to 3 {
        affine.for %arg2 = 0 to 7 {
          affine.for %arg3 = 0 to 7 {
            %2 = affine.apply #map1(%arg0, %arg1, %arg2, %arg3)
            %3 = arith.index_cast %2 : index to i32
            %4 = arith.addi %3, %c7920_i32 : i32
            %5 = arith.muli %4, %c1103515245_i32 : i32
            %6 = arith.shrui %5, %c15_i32 : i32
            %7 = arith.xori %5, %6 : i32
            %8 = arith.muli %7, %c1103515245_i32 : i32
            %9 = arith.shrui %8, %c16_i32 : i32
            %10 = arith.uitofp %9 : i32 to f32
            %11 = arith.mulf %10, %cst_10 : f32
            %12 = arith.addf %11, %cst_9 : f32
            affine.store %12, %alloc_13[%arg0, %arg1, %arg2, %arg3] : memref<64x3x7x7xf32>
          }
        }
      }
    }
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<64xf32>
    affine.for %arg0 = 0 to 64 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c15839_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_7 : f32
      affine.store %11, %alloc_14[%arg0] : memref<64xf32>
    }
    %alloc_15 = memref.alloc() {alignment = 64 : i64} : memref<64xf32>
    affine.for %arg0 = 0 to 64 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c23758_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_6 : f32
      affine.store %11, %alloc_15[%arg0] : memref<64xf32>
    }
    %alloc_16 = memref.alloc() {alignment = 64 : i64} : memref<64xf32>
    affine.for %arg0 = 0 to 64 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c31677_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_6 : f32
      affine.store %11, %alloc_16[%arg0] : memref<64xf32>
    }
    %alloc_17 = memref.alloc() {alignment = 64 : i64} : memref<64xf32>
    affine.for %arg0 = 0 to 64 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c39596_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_7 : f32
      affine.store %11, %alloc_17[%arg0] : memref<64xf32>
    }
    %alloc_18 = memref.alloc() {alignment = 64 : i64} : memref<64x64x3x3xf32>
    affine.for %arg0 = 0 to 64 {
      affine.for %arg1 = 0 to 64 {
        affine.for %arg2 = 0 to 3 {
          affine.for %arg3 = 0 to 3 {
            %2 = affine.apply #map2(%arg0, %arg1, %arg2, %arg3)
            %3 = arith.index_cast %2 : index to i32
            %4 = arith.addi %3, %c47515_i32 : i32
            %5 = arith.muli %4, %c1103515245_i32 : i32
            %6 = arith.shrui %5, %c15_i32 : i32
            %7 = arith.xori %5, %6 : i32
            %8 = arith.muli %7, %c1103515245_i32 : i32
            %9 = arith.shrui %8, %c16_i32 : i32
            %10 = arith.uitofp %9 : i32 to f32
            %11 = arith.mulf %10, %cst_5 : f32
            %12 = arith.addf %11, %cst_4 : f32
            affine.store %12, %alloc_18[%arg0, %arg1, %arg2, %arg3] : memref<64x64x3x3xf32>
          }
        }
      }
    }
    %alloc_19 = memref.alloc() {alignment = 64 : i64} : memref<64xf32>
    affine.for %arg0 = 0 to 64 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c55434_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_7 : f32
      affine.store %11, %alloc_19[%arg0] : memref<64xf32>
    }
    %alloc_20 = memref.alloc() {alignment = 64 : i64} : memref<64xf32>
    affine.for %arg0 = 0 to 64 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c63353_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_6 : f32
      affine.store %11, %alloc_20[%arg0] : memref<64xf32>
    }
    %alloc_21 = memref.alloc() {alignment = 64 : i64} : memref<64xf32>
    affine.for %arg0 = 0 to 64 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c71272_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_6 : f32
      affine.store %11, %alloc_21[%arg0] : memref<64xf32>
    }
    %alloc_22 = memref.alloc() {alignment = 64 : i64} : memref<64xf32>
    affine.for %arg0 = 0 to 64 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c79191_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_7 : f32
      affine.store %11, %alloc_22[%arg0] : memref<64xf32>
    }
    %alloc_23 = memref.alloc() {alignment = 64 : i64} : memref<64x64x3x3xf32>
    affine.for %arg0 = 0 to 64 {
      affine.for %arg1 = 0 to 64 {
        affine.for %arg2 = 0 to 3 {
          affine.for %arg3 = 0 to 3 {
            %2 = affine.apply #map2(%arg0, %arg1, %arg2, %arg3)
            %3 = arith.index_cast %2 : index to i32
            %4 = arith.addi %3, %c87110_i32 : i32
            %5 = arith.muli %4, %c1103515245_i32 : i32
            %6 = arith.shrui %5, %c15_i32 : i32
            %7 = arith.xori %5, %6 : i32
            %8 = arith.muli %7, %c1103515245_i32 : i32
            %9 = arith.shrui %8, %c16_i32 : i32
            %10 = arith.uitofp %9 : i32 to f32
            %11 = arith.mulf %10, %cst_5 : f32
            %12 = arith.addf %11, %cst_4 : f32
            affine.store %12, %alloc_23[%arg0, %arg1, %arg2, %arg3] : memref<64x64x3x3xf32>
          }
        }
      }
    }
    %alloc_24 = memref.alloc() {alignment = 64 : i64} : memref<64xf32>
    affine.for %arg0 = 0 to 64 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c95029_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_7 : f32
      affine.store %11, %alloc_24[%arg0] : memref<64xf32>
    }
    %alloc_25 = memref.alloc() {alignment = 64 : i64} : memref<64xf32>
    affine.for %arg0 = 0 to 64 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c102948_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_6 : f32
      affine.store %11, %alloc_25[%arg0] : memref<64xf32>
    }
    %alloc_26 = memref.alloc() {alignment = 64 : i64} : memref<64xf32>
    affine.for %arg0 = 0 to 64 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c110867_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_6 : f32
      affine.store %11, %alloc_26[%arg0] : memref<64xf32>
    }
    %alloc_27 = memref.alloc() {alignment = 64 : i64} : memref<64xf32>
    affine.for %arg0 = 0 to 64 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c118786_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_7 : f32
      affine.store %11, %alloc_27[%arg0] : memref<64xf32>
    }
    %alloc_28 = memref.alloc() {alignment = 64 : i64} : memref<128x64x3x3xf32>
    affine.for %arg0 = 0 to 128 {
      affine.for %arg1 = 0 to 64 {
        affine.for %arg2 = 0 to 3 {
          affine.for %arg3 = 0 to 3 {
            %2 = affine.apply #map2(%arg0, %arg1, %arg2, %arg3)
            %3 = arith.index_cast %2 : index to i32
            %4 = arith.addi %3, %c126705_i32 : i32
            %5 = arith.muli %4, %c1103515245_i32 : i32
            %6 = arith.shrui %5, %c15_i32 : i32
            %7 = arith.xori %5, %6 : i32
            %8 = arith.muli %7, %c1103515245_i32 : i32
            %9 = arith.shrui %8, %c16_i32 : i32
            %10 = arith.uitofp %9 : i32 to f32
            %11 = arith.mulf %10, %cst_5 : f32
            %12 = arith.addf %11, %cst_4 : f32
            affine.store %12, %alloc_28[%arg0, %arg1, %arg2, %arg3] : memref<128x64x3x3xf32>
          }
        }
      }
    }
    %alloc_29 = memref.alloc() {alignment = 64 : i64} : memref<128xf32>
    affine.for %arg0 = 0 to 128 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c134624_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_7 : f32
      affine.store %11, %alloc_29[%arg0] : memref<128xf32>
    }
    %alloc_30 = memref.alloc() {alignment = 64 : i64} : memref<128xf32>
    affine.for %arg0 = 0 to 128 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c142543_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_6 : f32
      affine.store %11, %alloc_30[%arg0] : memref<128xf32>
    }
    %alloc_31 = memref.alloc() {alignment = 64 : i64} : memref<128xf32>
    affine.for %arg0 = 0 to 128 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c150462_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_6 : f32
      affine.store %11, %alloc_31[%arg0] : memref<128xf32>
    }
    %alloc_32 = memref.alloc() {alignment = 64 : i64} : memref<128xf32>
    affine.for %arg0 = 0 to 128 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c158381_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_7 : f32
      affine.store %11, %alloc_32[%arg0] : memref<128xf32>
    }
    %alloc_33 = memref.alloc() {alignment = 64 : i64} : memref<128x128x3x3xf32>
    affine.for %arg0 = 0 to 128 {
      affine.for %arg1 = 0 to 128 {
        affine.for %arg2 = 0 to 3 {
          affine.for %arg3 = 0 to 3 {
            %2 = affine.apply #map3(%arg0, %arg1, %arg2, %arg3)
            %3 = arith.index_cast %2 : index to i32
            %4 = arith.addi %3, %c166300_i32 : i32
            %5 = arith.muli %4, %c1103515245_i32 : i32
            %6 = arith.shrui %5, %c15_i32 : i32
            %7 = arith.xori %5, %6 : i32
            %8 = arith.muli %7, %c1103515245_i32 : i32
            %9 = arith.shrui %8, %c16_i32 : i32
            %10 = arith.uitofp %9 : i32 to f32
            %11 = arith.mulf %10, %cst_3 : f32
            %12 = arith.addf %11, %cst_2 : f32
            affine.store %12, %alloc_33[%arg0, %arg1, %arg2, %arg3] : memref<128x128x3x3xf32>
          }
        }
      }
    }
    %alloc_34 = memref.alloc() {alignment = 64 : i64} : memref<128xf32>
    affine.for %arg0 = 0 to 128 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c174219_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_7 : f32
      affine.store %11, %alloc_34[%arg0] : memref<128xf32>
    }
    %alloc_35 = memref.alloc() {alignment = 64 : i64} : memref<128xf32>
    affine.for %arg0 = 0 to 128 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c182138_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_6 : f32
      affine.store %11, %alloc_35[%arg0] : memref<128xf32>
    }
    %alloc_36 = memref.alloc() {alignment = 64 : i64} : memref<128xf32>
    affine.for %arg0 = 0 to 128 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c190057_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_6 : f32
      affine.store %11, %alloc_36[%arg0] : memref<128xf32>
    }
    %alloc_37 = memref.alloc() {alignment = 64 : i64} : memref<128xf32>
    affine.for %arg0 = 0 to 128 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c197976_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_7 : f32
      affine.store %11, %alloc_37[%arg0] : memref<128xf32>
    }
    %alloc_38 = memref.alloc() {alignment = 64 : i64} : memref<128x64x1x1xf32>
    affine.for %arg0 = 0 to 128 {
      affine.for %arg1 = 0 to 64 {
        affine.for %arg2 = 0 to 1 {
          affine.for %arg3 = 0 to 1 {
            %2 = affine.apply #map4(%arg0, %arg1)
            %3 = arith.index_cast %2 : index to i32
            %4 = arith.addi %3, %c205895_i32 : i32
            %5 = arith.muli %4, %c1103515245_i32 : i32
            %6 = arith.shrui %5, %c15_i32 : i32
            %7 = arith.xori %5, %6 : i32
            %8 = arith.muli %7, %c1103515245_i32 : i32
            %9 = arith.shrui %8, %c16_i32 : i32
            %10 = arith.uitofp %9 : i32 to f32
            %11 = arith.mulf %10, %cst_1 : f32
            %12 = arith.addf %11, %cst_0 : f32
            affine.store %12, %alloc_38[%arg0, %arg1, %arg2, %arg3] : memref<128x64x1x1xf32>
          }
        }
      }
    }
    %alloc_39 = memref.alloc() {alignment = 64 : i64} : memref<128xf32>
    affine.for %arg0 = 0 to 128 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c213814_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_7 : f32
      affine.store %11, %alloc_39[%arg0] : memref<128xf32>
    }
    %alloc_40 = memref.alloc() {alignment = 64 : i64} : memref<128xf32>
    affine.for %arg0 = 0 to 128 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c221733_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_6 : f32
      affine.store %11, %alloc_40[%arg0] : memref<128xf32>
    }
    %alloc_41 = memref.alloc() {alignment = 64 : i64} : memref<128xf32>
    affine.for %arg0 = 0 to 128 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c229652_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_6 : f32
      affine.store %11, %alloc_41[%arg0] : memref<128xf32>
    }
    %alloc_42 = memref.alloc() {alignment = 64 : i64} : memref<128xf32>
    affine.for %arg0 = 0 to 128 {
      %2 = arith.index_cast %arg0 : index to i32
      %3 = arith.addi %2, %c237571_i32 : i32
      %4 = arith.muli %3, %c1103515245_i32 : i32
      %5 = arith.shrui %4, %c15_i32 : i32
      %6 = arith.xori %4, %5 : i32
      %7 = arith.muli %6, %c1103515245_i32 : i32
      %8 = arith.shrui %7, %c16_i32 : i32
      %9 = arith.uitofp %8 : i32 to f32
      %10 = arith.mulf %9, %cst_8 : f32
      %11 = arith.addf %10, %cst_7 : f32
      affine.store %11, %alloc_42[%arg0] : memref<128xf32>
    }
    %0 = call @clock() : () -> i64
    %1:3 = scf.while (%arg0 = %c1000000000_i64) : (i64) -> (i64, i64, f64) {
      %2 = func.call @clock() : () -> i64
      %3 = func.call @forward(%alloc, %alloc_13, %alloc_14, %alloc_15, %alloc_16, %alloc_17, %alloc_18, %alloc_19, %alloc_20, %alloc_21, %alloc_22, %alloc_23, %alloc_24, %alloc_25, %alloc_26, %alloc_27, %alloc_28, %alloc_29, %alloc_30, %alloc_31, %alloc_32, %alloc_33, %alloc_34, %alloc_35, %alloc_36, %alloc_37, %alloc_38, %alloc_39, %alloc_40, %alloc_41, %alloc_42) : (memref<1x3x224x224xf32>, memref<64x3x7x7xf32>, memref<64xf32>, memref<64xf32>, memref<64xf32>, memref<64xf32>, memref<64x64x3x3xf32>, memref<64xf32>, memref<64xf32>, memref<64xf32>, memref<64xf32>, memref<64x64x3x3xf32>, memref<64xf32>, memref<64xf32>, memref<64xf32>, memref<64xf32>, memref<128x64x3x3xf32>, memref<128xf32>, memref<128xf32>, memref<128xf32>, memref<128xf32>, memref<128x128x3x3xf32>, memref<128xf32>, memref<128xf32>, memref<128xf32>, memref<128xf32>, memref<128x64x1x1xf32>, memref<128xf32>, memref<128xf32>, memref<128xf32>, memref<128xf32>) -> memref<1x128x14x14xf32>
      %4 = func.call @clock() : () -> i64
      %collapse_shape = memref.collapse_shape %3 [[0, 1, 2, 3]] : memref<1x128x14x14xf32> into memref<25088xf32>
      %5:2 = scf.for %arg1 = %c0 to %c25088 step %c1 iter_args(%arg2 = %c0_i64, %arg3 = %cst) -> (i64, f64) {
        %10 = memref.load %collapse_shape[%arg1] : memref<25088xf32>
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
      %base_buffer, %offset, %sizes:4, %strides:4 = memref.extract_strided_metadata %3 : memref<1x128x14x14xf32> -> memref<f32>, index, index, index, index, index, index, index, index, index
      memref.dealloc %base_buffer : memref<f32>
      scf.condition(%9) %7, %5#0, %5#1 : i64, i64, f64
    } do {
    ^bb0(%arg0: i64, %arg1: i64, %arg2: f64):
      scf.yield %arg0 : i64
    }
    vector.print %1#1 : i64
    vector.print %1#2 : f64
    vector.print %1#0 : i64
    memref.dealloc %alloc : memref<1x3x224x224xf32>
    memref.dealloc %alloc_13 : memref<64x3x7x7xf32>
    memref.dealloc %alloc_14 : memref<64xf32>
    memref.dealloc %alloc_15 : memref<64xf32>
    memref.dealloc %alloc_16 : memref<64xf32>
    memref.dealloc %alloc_17 : memref<64xf32>
    memref.dealloc %alloc_18 : memref<64x64x3x3xf32>
    memref.dealloc %alloc_19 : memref<64xf32>
    memref.dealloc %alloc_20 : memref<64xf32>
    memref.dealloc %alloc_21 : memref<64xf32>
    memref.dealloc %alloc_22 : memref<64xf32>
    memref.dealloc %alloc_23 : memref<64x64x3x3xf32>
    memref.dealloc %alloc_24 : memref<64xf32>
    memref.dealloc %alloc_25 : memref<64xf32>
    memref.dealloc %alloc_26 : memref<64xf32>
    memref.dealloc %alloc_27 : memref<64xf32>
    memref.dealloc %alloc_28 : memref<128x64x3x3xf32>
    memref.dealloc %alloc_29 : memref<128xf32>
    memref.dealloc %alloc_30 : memref<128xf32>
    memref.dealloc %alloc_31 : memref<128xf32>
    memref.dealloc %alloc_32 : memref<128xf32>
    memref.dealloc %alloc_33 : memref<128x128x3x3xf32>
    memref.dealloc %alloc_34 : memref<128xf32>
    memref.dealloc %alloc_35 : memref<128xf32>
    memref.dealloc %alloc_36 : memref<128xf32>
    memref.dealloc %alloc_37 : memref<128xf32>
    memref.dealloc %alloc_38 : memref<128x64x1x1xf32>
    memref.dealloc %alloc_39 : memref<128xf32>
    memref.dealloc %alloc_40 : memref<128xf32>
    memref.dealloc %alloc_41 : memref<128xf32>
    memref.dealloc %alloc_42 : memref<128xf32>
    return
  }
}

