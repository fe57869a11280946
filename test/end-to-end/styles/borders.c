#include "check.h"

static int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

KERNEL void repeated_edges(int n, int m, float *heat, float *next) {
  for (int t = 0; t < 3; t++) { // transformed
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        int up = i > 0 ? i - 1 : 0, right = j + 1;
        if (right == m)
          right = j;
        next[i * m + j] = heat[up * m + j] - 0.3f * heat[i * m + right];
      }
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        heat[i * m + j] = next[i * m + j];
  }
}

KERNEL void clamped_window(int n, int m, double *out, const double *in) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = -2; k <= 2; k++)
        sum += in[i * m + clamp(j + k, 0, m - 1)];
      out[i * m + j] = sum;
    }
}

KERNEL void periodic(int n, int m, int *out, const int *in) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++)
      out[i * m + j] = in[(i + n - 1) % n * m + j] - in[i * m + (j + 1) % m];
}

// Its input starts right behind its output.
KERNEL void diagonal_neighbour(int n, int m, int *out, const int *in) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++)
      out[i * m + j] = in[i * m + j] + in[(i + 1) % n * m + (j + 1) % m];
}

KERNEL void circular_convolution(unsigned n, double *out, const double *left, const double *right) {
  for (unsigned i = 0; i < n; i++) { // transformed
    double sum = 0;
    for (unsigned j = 0; j < n; j++)
      sum += left[j] * right[(i + n - j) % n];
    out[i] = sum;
  }
}

static void run(int n, int m, int p) {
  (void)p;
  repeated_edges(n, m, F(0), F(1));
  clamped_window(n, m, D(0), D(1));
  periodic(n, m, I(0), I(1));
  diagonal_neighbour(n, m, I(2), I(2) + n * m);
  circular_convolution(m, D(2), D(1), D(3));
}
