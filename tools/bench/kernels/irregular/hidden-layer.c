// Two dense layers, with the values between them in an array of variable length
//! arrays = { in = "count, depth", first = "hidden, depth", second = "outs, hidden", out = "count, outs" }
//! operations = "2 * count * hidden * depth + 2 * count * outs * hidden"
//! large = { count = 2000, depth = 256, hidden = 384, outs = 128 }
//! quick = { count = 300, depth = 96, hidden = 128, outs = 32 }
#include <string.h>

void hidden_layer(int count, int depth, int hidden, int outs, const float *in, const float *first,
                  const float *second, float *out) {
  for (int sample = 0; sample < count; sample++) {
    float between[hidden + 1];
    memset(between, 0, hidden * sizeof *between);
    for (int h = 0; h < hidden; h++)
      for (int d = 0; d < depth; d++)
        between[h] += first[h * depth + d] * in[sample * depth + d];
    for (int o = 0; o < outs; o++) {
      float sum = 0;
      for (int h = 0; h < hidden; h++)
        sum += second[o * hidden + h] * (between[h] > 0 ? between[h] : 0);
      out[sample * outs + o] = sum;
    }
  }
}
