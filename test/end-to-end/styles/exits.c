#include "check.h"

#include <math.h>

KERNEL void sparse_rows(int n, const int *start, const int *column, const double *value, const double *x,
                        double *y) {
  for (int i = 0; i < n; i++) { // transformed
    double sum = 0;
    for (int at = start[i]; at < start[i + 1]; at++)
      sum += value[at] * x[column[at]];
    y[i] = sum;
  }
}

KERNEL void sparse_times_dense(int n, int m, const int *start, const int *column, const float *value,
                               const float *b, float *c) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++)
      for (int at = start[i]; at < start[i + 1]; at++)
        c[i * m + j] += value[at] * b[column[at] * m + j];
}

KERNEL void escape(int n, int m, int most, int *steps) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++) {
      float re = 0, im = 0, a = 3.0f * x / m - 2, b = 2.0f * y / n - 1;
      int step = 0;
      while (step < most && re * re + im * im < 4) {
        float next = re * re - im * im + a;
        im = 2 * re * im + b, re = next, step++;
      }
      steps[y * m + x] = step;
    }
}

KERNEL void until_large(int n, int m, double *a) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++) {
      if (a[i * m + j] > 0.06)
        break;
      a[i * m + j] *= 2;
    }
}

KERNEL void first_match(int n, int m, const unsigned char *text, const unsigned char *wanted, double *found) {
  for (int i = 0; i < n; i++) { // transformed
    int at = -1;
    for (int j = 0; j < m; j++)
      if (text[i * m + j] % 16 == wanted[i] % 16) {
        at = j;
        break;
      }
    found[i] = at;
  }
}

KERNEL void roots(int n, int m, double *out, const double *in) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++) {
      double square = 1 + fabs(in[i * m + j]) * 100, root = square, last;
      do
        last = root, root = 0.5 * (root + square / root);
      while (last - root > 1e-9);
      out[i * m + j] = sqrt(root);
    }
}

// No lane may divide where the source does not.
KERNEL void divisors(int n, int m, float *out, const int *in) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++) {
      int a = in[i * m + j], b = in[j] % 5;
      while (b != 0) {
        int rest = a % b;
        a = b, b = rest;
      }
      out[i * m + j] = a;
    }
}

KERNEL void wet_columns(int n, int m, const int *wet, double *t) {
  for (int c = 0; c < n; c++) { // transformed
    if (wet[c] % 3 == 0)
      continue;
    for (int k = 1; k < m; k++)
      t[k * n + c] += 0.5 * t[(k - 1) * n + c];
  }
}

KERNEL void two_parts(int n, int most, float *out, const float *in) {
  for (int c = 0; c < n; c++) // transformed
    for (int r = 0; (r < c) & (r < most); r++)
      out[c] += in[r * n + c];
}

static void run(int n, int m, int p) {
  int start[80] = {0};
  for (int i = 0; i < 79; i++)
    start[i + 1] = start[i] + I(0)[i] % 4 * (i % 7);
  sparse_rows(n, start, I(1), D(0), D(1), D(2));
  sparse_times_dense(n, m, start, I(1), F(0), F(1), F(2));
  until_large(n, m, D(3));
  first_match(n, m, B(0), B(1), D(0));
  roots(n, m, D(1), D(3));
  divisors(n, m, F(0), I(2));
  wet_columns(n, m, I(2), D(2));
  two_parts(n, p, F(3), F(1));
  escape(n, m, 3 * p, I(3));
}
