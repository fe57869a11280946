#include "check.h"

KERNEL void unsigned_counters(unsigned n, unsigned m, double *a, const double *b) {
  for (unsigned j = 0; j < m; j++) // transformed
    for (unsigned i = 1; i < n; i++)
      a[i * m + j] = a[(i - 1) * m + j] * b[j];
}

KERNEL void size_t_counters(size_t n, size_t m, double *a, const double *b) {
  for (size_t j = 0; j != m; ++j) // transformed
    for (size_t i = 0; i + 1 < n; ++i)
      a[i * m + j] += b[(i + 1) * m + j];
}

KERNEL void counting_down(int n, size_t m, double *a) {
  for (size_t j = m; j-- > 0;) // transformed
    for (int i = n - 2; i >= 0; i--)
      a[i * m + j] += 0.5 * a[(i + 1) * m + j];
}

KERNEL void by_steps(int n, int m, float *a, const float *b) {
  for (int j = 1; j < m; j += 3) // transformed
    for (int i = n - 1; i > 0; i -= 2)
      a[i * m + j] = b[i * m + j - 1] + i;
}

KERNEL void with_a_remainder_loop(int n, int m, float *a, const float *b) {
  for (int i = 0; i < n; i++) { // transformed
    int j = 0;
    for (; j + 2 <= m; j += 2)
      a[i * m + j] = b[j], a[i * m + j + 1] = -b[j + 1];
    for (; j < m; j++)
      a[i * m + j] = 1;
  }
}

KERNEL double *bumping_pointers(int n, int m, double *out, const double *in, const double *weights) {
  for (int i = 0; i < n; i++) { // transformed
    double sum = 0;
    for (const double *weight = weights; weight != weights + m;)
      sum += *in++ * *weight++;
    *out++ = sum;
  }
  return out;
}

KERNEL void while_and_do(int n, int m, int *out, const int *in) {
  while (n--) { // transformed
    int left = m;
    do
      *out++ = *in++ * 3 + left;
    while (--left > 0);
    in += 5;
  }
}

KERNEL void triangular(int n, int p, double *c, const double *a) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < p; k++)
        c[i * n + j] += a[k * n + i] * a[k * n + j];
}

KERNEL void least_and_greatest(int n, int m, int band, double *y, const double *a, const double *x) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = MAX(0, j - band); i < MIN(n, j + band + 1); i++)
      y[i] += a[j * n + i] * x[j];
}

KERNEL void tiled_already(int n, int m, float *a, const float *b) {
  for (int start = 0; start < n; start += 8) // transformed
    for (int j = 0; j < m; j++)
      for (int i = start; i < start + 8 && i < n; i++)
        a[i * m + j] += b[i * m + j];
}

KERNEL void two_time_levels(int n, int m, int steps, double u[2][70][70]) {
  for (int t = 0; t < steps; t++) // transformed
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        u[(t + 1) % 2][i][j] =
            0.25 * (u[t % 2][i - 1][j] + u[t % 2][i + 1][j] + u[t & 1][i][j - 1] + u[t & 1][i][j + 1]);
}

KERNEL void upsampling(int n, int m, float *out, const float *in) {
  for (int j = 0; j < 2 * m; j++) // transformed
    for (int i = 0; i < 2 * n; i++)
      out[i * 2 * m + j] = in[i / 2 * m + j / 2];
}

KERNEL void on_many_lattices(int n, int m, int *a) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++) {
      a[i * m + j] = i * j % 7;
      if ((i + j) % 13 == 0 || (i + j) % 7 == 0 || (i + 2 * j) % 11 == 0)
        a[i * m + j] = 999;
    }
}

static void run(int n, int m, int p) {
  unsigned_counters(n, m, D(0), D(1));
  size_t_counters(n, m, D(1), D(2));
  counting_down(n, m, D(3));
  by_steps(n, m, F(0), F(1));
  with_a_remainder_loop(n, m, F(2), F(3));
  note_number(bumping_pointers(n, m, D(0), D(1), D(2)) - D(0));
  while_and_do(n, m, I(0), I(1));
  triangular(n, p, D(2), D(3));
  least_and_greatest(n, m, p, D(1), D(2), D(3));
  tiled_already(n, m, F(1), F(2));
  two_time_levels(n, m, p, (void *)D(3));
  upsampling(n, m, F(3), F(0));
  on_many_lattices(n, m, I(2));
}
