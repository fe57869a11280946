#include "check.h"

KERNEL void own_tiles(int n, int m, int tile, double *c, const double *a, const double *b) {
  for (int i0 = 0; i0 < n; i0 += tile) // transformed
    for (int k0 = 0; k0 < m; k0 += tile)
      for (int i = i0; i < MIN(i0 + tile, n); i++)
        for (int k = k0; k < MIN(k0 + tile, m); k++)
          for (int j = 0; j < m; j++)
            c[i * m + j] += a[i * m + k] * b[k * m + j];
}

// Each cell needs one that a later tile has.
KERNEL void tiles_that_matter(int n, int m, int tile, double *a) {
  for (int j0 = 0; j0 < m; j0 += tile) // left: depend on the size of its tiles
    for (int i = 1; i < n; i++)
      for (int j = j0; j < MIN(j0 + tile, m); j++)
        a[i * 99 + j] += a[(i - 1) * 99 + j + 1];
}

KERNEL void variable_step(int n, int m, int step, float *out, const float *in) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 1; i < n; i += step)
      out[i * m + j] = 2 * in[i * m + j];
}

KERNEL void strided_window(int n, int m, int stride, float *out, const float *in, const float *taps) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++)
      for (int k = 0; k < 5; k++)
        out[y * m + x] += taps[k] * in[(y * stride + k) * m + x];
}

struct Window {
  int stride, padding;
};

KERNEL void padded(int n, int m, const struct Window *window, float *out, const float *in,
                   const float *taps) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++)
      for (int v = 0; v < 3; v++)
        for (int u = 0; u < 3; u++) {
          int row = y * window->stride + v - window->padding,
              column = x * window->stride + u - window->padding;
          if (row >= 0 && row < n && column >= 0 && column < m)
            out[y * m + x] += taps[3 * v + u] * in[row * m + column];
        }
}

KERNEL double *swapped(int n, int m, int steps, double *now, double *next) {
  for (int t = 0; t < steps; t++) { // transformed
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        next[i * m + j] =
            0.2 * (now[(i - 1) * m + j] + now[(i + 1) * m + j] + now[i * m + j - 1] + now[i * m + j + 1]);
    double *old = now;
    now = next, next = old;
  }
  return now;
}

KERNEL float *rotated(int n, int steps, float *past, float *now, float *next) {
  for (int t = 0; t < steps; t++) { // transformed
    for (int i = 1; i < n - 1; i++)
      next[i] = 0.5f * (now[i - 1] + now[i + 1]) - past[i] + t;
    float *old = past;
    past = now, now = next, next = old;
  }
  return past;
}

// The halo's width is a variable, and a written array is read to the left and to the right.
KERNEL void smooth_within(int n, int m, int halo, int steps, double *a, double *b) {
  for (int t = 0; t < steps; t++) { // transformed
    for (int y = halo; y < n - halo; y++)
      for (int x = halo; x < m - halo; x++)
        b[y * m + x] = a[y * m + x - 1] + a[y * m + x + 1] - a[(y + 1) * m + x];
    for (int y = halo; y < n - halo; y++)
      for (int x = halo; x < m - halo; x++)
        a[y * m + x] = 0.5 * b[y * m + x];
  }
}

static void run(int n, int m, int p) {
  smooth_within(n, m, 1 + p % 2, p, D(0), D(1));
  own_tiles(n, m, p + 1, D(0), D(1), D(2));
  tiles_that_matter(n, m, p + 1, D(1));
  variable_step(n, m, p % 4 + 1, F(0), F(1));
  strided_window(n, m, p % 3 + 1, F(1), F(2), F(3));
  padded(n, m, &(struct Window){n > 9 || n == 7 ? 1 : 2, 1}, F(2), F(3), F(0));
  note_number(swapped(n, m, p + n % 2, D(2), D(3)) - doubles[0]);
  note_number(rotated(n * m, p + m % 2, F(0), F(2), F(3)) - floats[0]);
}
