// A filter that keeps edges, with the weight of each difference from a table
//! arrays = { in = "height + 6, width + 6", near = "7, 7", alike = "256", out = "height, width" }
//! ranges = { near = [0.1, 1], alike = [0.1, 1] }
//! operations = "196 * height * width"
//! large = { height = 1080, width = 1920 }
//! quick = { height = 240, width = 320 }
#include <stdlib.h>

void bilateral(int height, int width, const unsigned char *in, const float *near, const float *alike,
               float *out) {
  int pitch = width + 6;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      float sum = 0, total = 0;
      for (int v = 0; v < 7; v++)
        for (int u = 0; u < 7; u++) {
          int other = in[(y + v) * pitch + x + u];
          float weight = near[v * 7 + u] * alike[abs(other - in[(y + 3) * pitch + x + 3])];
          sum += weight * other, total += weight;
        }
      out[y * width + x] = sum / total;
    }
}
