// Callers may call `peak` once for a whole loop, and keep what they know of the arrays across either
// function.
#include <math.h>

__attribute__((noinline)) int peak(int n, const int *g) {
  int s = 0;
  for (int r = 0; r < n; r++)
    for (int c = 0; c < n; c++)
      if (g[r * n + c] > s)
        s = g[r * n + c];
  return s;
}

__attribute__((noinline)) void product(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double s = 0;
      for (int k = 0; k < n; k++)
        s += a[i * n + k] * b[k * n + j];
      c[i * n + j] = s;
    }
}

void decay(int n, double *v, double t) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      v[i * n + j] *= exp(-t);
}

void bounded(const int *n, int *v) {
  for (int i = 0; i < *n; i++)
    for (int j = 0; j < *n; j++)
      v[i * 1000 + j] += 1;
}
