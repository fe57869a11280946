#include "check.h"

#include <math.h>

KERNEL void gathered_rows(int n, int m, int p, double *c, const double *a, const double *b, const int *row) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        c[i * m + j] += a[row[i] * p + k] * b[k * m + j];
}

KERNEL void neighbours(int n, int m, float *out, const float *in, const int *up, const int *left) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++)
      out[y * m + x] = in[up[y] * m + x] - in[y * m + left[x] - 200];
}

KERNEL void look_up(int n, int m, float *out, const unsigned char *in, const float *table) {
  for (int x = 0; x < m; x++) // transformed
    for (int y = 0; y < n; y++)
      out[y * m + x] += table[in[y * m + x]] * table[255 - in[x]];
}

KERNEL void interpolate(int n, int m, float slope, float *out, const float *in) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++) {
      float at = x * 0.75f + slope * y;
      int left = (int)floorf(at);
      out[y * m + x] = in[y * m + left] + (at - left) * (in[y * m + left + 1] - in[y * m + left]);
    }
}

// Half of these subscripts would be far outside, were they used.
KERNEL void tested_first(int n, int m, double *out, const double *in, const int *index) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++) {
      long at = index[j] % 2 ? index[j] : 1L << 38;
      if (at < 251)
        out[i * m + j] += in[at + i];
    }
}

KERNEL void scattered_rows(int n, int m, double *out, const double *in, const int *row) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++)
      out[row[i] % 16 * m + j] = out[row[i] % 16 * m + j] * 0.5 + in[i * m + j];
}

KERNEL void histograms(int n, int m, int *counts, const unsigned char *in) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++)
      counts[i * 256 + in[i * m + j]]++;
}

KERNEL void packed_triangle(int n, int p, float *out, const float *points) {
  int at = 0;
  for (int a = 0; a < n; a++) // transformed
    for (int b = 0; b <= a; b++) {
      float sum = 0;
      for (int k = 0; k < p; k++)
        sum += points[a * p + k] * points[b * p + k];
      out[at++] = sum;
    }
  note_number(at);
}

KERNEL void periodic(int n, int m, double *a, const double *b) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++)
      a[i * m + j] = b[i * j % m];
}

static void run(int n, int m, int p) {
  gathered_rows(n, m, p, D(0), D(1), D(2), I(0));
  neighbours(n, m, F(0), F(1), I(0), I(1));
  look_up(n, m, F(1), B(0), F(2));
  interpolate(n, m, -0.3f, F(2), F(3));
  tested_first(n, m, D(1), D(2), I(1));
  scattered_rows(n, m, D(2), D(3), I(2));
  packed_triangle(n, p, F(3), F(0));
  periodic(n, m, D(3), D(0));
  histograms(n, m, I(3), B(1));
}
