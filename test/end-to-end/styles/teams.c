#include "check.h"

// Every share has whole rows, on one, two or three threads.
KERNEL void collapsed(int n, int m, int p, float *y, const float *x, const float *w) {
#pragma omp parallel for collapse(2) // transformed
  for (int b = 0; b < 6; b++)
    for (int t = 0; t < n; t++)
      for (int o = 0; o < m; o++)
        for (int d = 0; d < p; d++)
          y[(b * n + t) * m + o] += x[(b * n + t) * p + d] * w[d * m + o];
}

KERNEL void dealt(int n, int m, int p, double *c, const double *a, const double *b) {
#pragma omp parallel for schedule(dynamic, 3) // transformed
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        c[i * m + j] += a[i * p + k] * b[k * m + j];
}

KERNEL void with_simd(int n, int m, int p, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++) // transformed
    for (int k = 0; k < p; k++)
#pragma omp simd
      for (int j = 0; j < m; j++)
        c[i * m + j] += a[i * p + k] * b[k * m + j];
}

KERNEL long counted(int n, int m, const int *a) {
  long total = 0;
#pragma omp parallel for reduction(+ : total) schedule(guided) // transformed
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      total += a[i * m + j] > a[j];
  return total;
}

// A thread's share of the planes could start below 0, as far as its loops show.
KERNEL void clamped_planes(int n, int m, int p, float *to, const float *from) {
#pragma omp parallel for // transformed
  for (int z = 0; z < n; z++)
    for (int y = 0; y < m; y++)
      for (int x = 0; x < p; x++) {
        int at = (z * m + y) * p + x;
        to[at] =
            from[z == 0 ? at : at - m * p] + from[z == n - 1 ? at : at + m * p] + from[x == 0 ? at : at - 1];
      }
}

static void run(int n, int m, int p) {
  if (!overlapping)
    clamped_planes(n, m, p, F(0), F(1));
  note_number(counted(n, m, I(0)));
  // The source's own threads would race.
  if (overlapping)
    return;
  collapsed(n, m, p, F(0), F(1), F(2));
  dealt(n, m, p, D(0), D(1), D(2));
  with_simd(n, m, p, D(1), D(2), D(3));
}
