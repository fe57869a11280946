// A square filter over an image with row pointers
//! arrays = { in = "height + side, width + side", taps = "side, side", out = "height, width" }
//! operations = "2 * height * width * side * side"
//! large = { height = 1080, width = 1920, side = 9 }
//! quick = { height = 240, width = 320, side = 9 }
#include "rows.h"

ROWS(rows_of, float)

void row_filter(int height, int width, int side, const float *in, const float *taps, float *out) {
  float **from = rows_of(in, height + side, width + side), **weight = rows_of(taps, side, side);
  float **to = rows_of(out, height, width);
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      float sum = 0;
      for (int v = 0; v < side; v++)
        for (int u = 0; u < side; u++)
          sum += weight[v][u] * from[y + v][x + u];
      to[y][x] = sum;
    }
  free(from), free(weight), free(to);
}
