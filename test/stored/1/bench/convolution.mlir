// A convolution layer with a bias, channels first
//! arrays.output = "batch, filters, height, width"
//! arrays.input = "batch, channels, height + rows - 1, width + columns - 1"
//! arrays.weights = "filters, channels, rows, columns"
//! arrays.bias = "filters"
//! operations = "2 * batch * filters * channels * height * width * rows * columns"
//! large = { batch = 8, filters = 64, channels = 64, height = 56, width = 56, rows = 3, columns = 3 }
//! quick = { batch = 2, filters = 32, channels = 32, height = 56, width = 56, rows = 3, columns = 3 }
func.func @convolution(%batch: index, %filters: index, %channels: index, %height: index, %width: index,
                       %rows: index, %columns: index, %output: memref<?x?x?x?xf32>,
                       %input: memref<?x?x?x?xf32>, %weights: memref<?x?x?x?xf32>, %bias: memref<?xf32>) {
  affine.for %n = 0 to %batch {
    affine.for %f = 0 to %filters {
      affine.for %y = 0 to %height {
        affine.for %x = 0 to %width {
          %start = affine.load %bias[%f] : memref<?xf32>
          affine.store %start, %output[%n, %f, %y, %x] : memref<?x?x?x?xf32>
          affine.for %c = 0 to %channels {
            affine.for %r = 0 to %rows {
              affine.for %s = 0 to %columns {
                %pixel = affine.load %input[%n, %c, %y + %r, %x + %s] : memref<?x?x?x?xf32>
                %weight = affine.load %weights[%f, %c, %r, %s] : memref<?x?x?x?xf32>
                %partial = affine.load %output[%n, %f, %y, %x] : memref<?x?x?x?xf32>
                %product = arith.mulf %pixel, %weight : f32
                %sum = arith.addf %partial, %product : f32
                affine.store %sum, %output[%n, %f, %y, %x] : memref<?x?x?x?xf32>
              }
            }
          }
        }
      }
    }
  }
  return
}
