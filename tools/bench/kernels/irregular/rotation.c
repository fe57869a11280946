// An image turned about its middle, with weights from the four nearest pixels
//! arrays = { in = "n, n", out = "n, n" }
//! values = { cosine = 0.8, sine = 0.6 }
//! operations = "20 * n * n"
//! large = { n = 3000 }
//! quick = { n = 500 }
#include <math.h>

void rotation(int n, float cosine, float sine, const float *in, float *out) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) {
      float u = (x - n / 2) * cosine - (y - n / 2) * sine + n / 2,
            v = (x - n / 2) * sine + (y - n / 2) * cosine + n / 2;
      int left = (int)floorf(u), top = (int)floorf(v);
      float value = 0;
      if (left >= 0 && left < n - 1 && top >= 0 && top < n - 1) {
        const float *at = in + top * n + left;
        float upper = at[0] + (u - left) * (at[1] - at[0]), lower = at[n] + (u - left) * (at[n + 1] - at[n]);
        value = upper + (v - top) * (lower - upper);
      }
      out[y * n + x] = value;
    }
}
