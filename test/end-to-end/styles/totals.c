#include "check.h"

#include <math.h>

KERNEL double least_step(int n, int m, const double *speed, const double *sound) {
  double least = 1e30;
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++) {
      double step = 1 / (speed[y * m + x] + sqrt(fabs(sound[y * m + x])));
      if (step < least)
        least = step;
    }
  return least;
}

KERNEL float potential(int n, const float *x, const float *y) {
  float energy = 0;
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < i; j++)
      energy -= 1 / sqrtf((x[i] - x[j]) * (x[i] - x[j]) + (y[i] - y[j]) * (y[i] - y[j]) + 1e-3f);
  return energy;
}

KERNEL void levels(int n, int m, int *counts, const unsigned char *in) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++)
      counts[in[y * m + x]]++;
}

KERNEL void digits(int n, unsigned *counts, const unsigned char *in) {
  for (int i = 0; i < n; i++) // transformed
    counts[in[i] & 15] += i;
}

KERNEL void pairs(int n, int m, int *counts, const unsigned char *in) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m - 1; x++)
      if (in[y * m + x] > 9)
        counts[(in[y * m + x] >> 4) * 16 + (in[y * m + x + 1] >> 4)] -= x;
}

// Each count so far decides whether there is another.
KERNEL void capped(int n, int m, int *counts, const unsigned char *in) {
  for (int y = 0; y < n; y++) // left: no tiles, threads or vectors
    for (int x = 0; x < m; x++)
      if (counts[in[y * m + x]] < 130)
        counts[in[y * m + x]] += x;
}

KERNEL void weights(int n, int m, float *sums, const unsigned char *in, const float *weight) {
  for (int y = 0; y < n; y++) // left: no tiles, threads or vectors
    for (int x = 0; x < m; x++)
      sums[in[y * m + x]] += weight[y * m + x];
}

static void run(int n, int m, int p) {
  note_number(least_step(n, m, D(0), D(1)));
  note_number(potential(n * p, F(0), F(1)));
  levels(n, m, I(0), B(0));
  levels(n, m, I(0), (unsigned char *)I(1));
  digits(n * m * p, (unsigned *)I(1), B(1));
  pairs(n, m, I(2), B(2));
  capped(n, m, I(3), B(3));
  weights(n, m, F(2), B(0), F(3));
}
