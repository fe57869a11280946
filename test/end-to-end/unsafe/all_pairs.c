// Kernels over all pairs of some points, whose memory grows with the points alone. Says its peak on the
// standard error.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#define KERNEL __attribute__((noinline))

KERNEL float best(int n, int d, float x[n][d], float y[n][d]) {
  float m = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float r = 0;
      for (int k = 0; k < d; k++)
        r += x[i][k] * y[j][k];
      if (r > m)
        m = r;
    }
  return m;
}

KERNEL double energy(int n, double p[][3]) {
  double e = 0;
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++) {
      double r = 0;
      for (int k = 0; k < 3; k++)
        r += (p[i][k] - p[j][k]) * (p[i][k] - p[j][k]);
      double s = 1 / (r * r * r + 1);
      e += 4 * s * (s - 1);
    }
  return e;
}

KERNEL void nbody(int n, double p[][3], double f[][3]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double d[3], r = 0.01;
      for (int k = 0; k < 3; k++) {
        d[k] = p[j][k] - p[i][k];
        r += d[k] * d[k];
      }
      double s = 1 / (r * sqrt(r));
      for (int k = 0; k < 3; k++)
        f[i][k] += s * d[k];
    }
}

KERNEL void newton(int n, double p[][3], double f[][3]) {
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++) {
      double d[3], r = 0.01;
      for (int k = 0; k < 3; k++) {
        d[k] = p[j][k] - p[i][k];
        r += d[k] * d[k];
      }
      double s = 1 / (r * sqrt(r));
      for (int k = 0; k < 3; k++) {
        f[i][k] += s * d[k];
        f[j][k] -= s * d[k];
      }
    }
}

KERNEL void dtw(int n, int d, float x[n][d], float y[n][d], float *prev, float *cur) {
  for (int i = 0; i < n; i++) {
    for (int j = 1; j < n; j++) {
      float c = 0;
      for (int k = 0; k < d; k++)
        c += (x[i][k] - y[j][k]) * (x[i][k] - y[j][k]);
      float m = prev[j] < prev[j - 1] ? prev[j] : prev[j - 1];
      cur[j] = c + (m < cur[j - 1] ? m : cur[j - 1]);
    }
    for (int j = 1; j < n; j++)
      prev[j] = cur[j];
  }
}

KERNEL void nearest(int n, int d, float x[n][d], float y[n][d], float *out) {
  for (int i = 0; i < n; i++) {
    float m = 1e30;
    for (int j = 0; j < n; j++) {
      float c = 0;
      for (int k = 0; k < d; k++)
        c += (x[i][k] - y[j][k]) * (x[i][k] - y[j][k]);
      if (c < m)
        m = c;
    }
    out[i] = m;
  }
}

int main(int count, char **arguments) {
  int n = atoi(arguments[1]), d = count;
  float *x = calloc(n * d, 4), *y = calloc(n * d, 4), *rows = calloc(3 * n, 4);
  double *p = calloc(3 * n, 8), *f = calloc(3 * n, 8);
  for (int at = 0; at < n * d; at++)
    x[at] = at % 17 * 0.1f, y[at] = at % 19 * 0.3f;
  for (int at = 0; at < 3 * n; at++)
    p[at] = at % 1013 * 0.01;
  printf("%a %a\n", best(n, d, (void *)x, (void *)y), energy(n, (void *)p));
  nbody(n, (void *)p, (void *)f);
  newton(n, (void *)p, (void *)f);
  dtw(n, d, (void *)x, (void *)y, rows, rows + n);
  nearest(n, d, (void *)x, (void *)y, rows + 2 * n);
  printf("%a %a %a\n", f[n], rows[n - 1], rows[3 * n - 1]);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  fprintf(stderr, "%ld", usage.ru_maxrss);
}
