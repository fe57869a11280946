#include "check.h"

#include <errno.h>
#include <math.h>

KERNEL void nearest_centre(int n, int m, int p, int *label, const float *points, const float *centres) {
  for (int i = 0; i < n; i++) { // transformed
    float least = INFINITY;
    int where = -1;
    for (int c = 0; c < m; c++) {
      float distance = 0;
      for (int k = 0; k < p; k++) {
        float gap = points[i * p + k] - centres[c * p + k];
        distance += gap * gap;
      }
      if (distance < least)
        least = distance, where = c;
    }
    label[i] = where;
  }
}

KERNEL double used_afterwards(int n, int m, double *sums, const double *a) {
  int i, j;
  double sum = -1;
  for (j = 0; j < m; j++) { // transformed
    sum = 0;
    for (i = 0; i < n; i++)
      sum += a[i * m + j];
    sums[j] = sum;
  }
  return sum + j;
}

KERNEL void conditions_on_data(int n, int m, double *a, const double *b, const double *c) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++) {
      if (b[i * m + j] > 0 && c[i * m + j] < 0.03)
        a[i * m + j] = b[i * m + j] * 2;
      else if (b[i * m + j] < -0.05)
        continue;
      else
        a[i * m + j] += 1;
    }
}

KERNEL void padded_convolution(int n, int m, float *out, const float *in, const float *weights) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++) {
      float sum = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
          if (y + dy >= 0 && y + dy < n && (unsigned)(x + dx) < (unsigned)m)
            sum += in[(y + dy) * m + x + dx] * weights[(dy + 1) * 3 + dx + 1];
      out[y * m + x] = sum > 0 ? sum : 0;
    }
}

KERNEL void library_calls(int n, int m, double *a, const double *b) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++)
      a[i * m + j] =
          exp(b[i * m + j]) / sqrt(n) + sqrt(b[j] * b[j] + 1) * fabs(b[i]) + pow(b[i], 2) + fmod(b[j], 0.01);
}

KERNEL void failing_calls(int n, int m, double *a, const double *b) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++)
      a[i * m + j] = fmax(sqrt(b[i * m + j]), 0.001);
}

static inline int at(int row, int column, int width) { return row * width + column; }
static double square(double x) { return x * x; }
static double dot(const double *x, const double *y, int length) {
  double sum = 0;
  for (int k = 0; k < length; k++)
    sum += x[k] * y[k];
  return sum;
}

KERNEL void helpers(int n, int m, int p, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++)
      c[at(i, j, m)] = square(dot(a + at(i, 0, p), &b[j * p], p));
}

KERNEL void local_array(int n, int m, float *out, const float *in) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++) {
      float taps[3];
      for (int k = 0; k < 3; k++)
        taps[k] = in[(i + k) * m + j] * (k + 1);
      out[i * m + j] = taps[0] + taps[1] * taps[2];
    }
}

KERNEL int until_converged(int n, int m, double *u, double *v) {
  int sweeps = 0;
  while (u[m + 1] * u[m + 1] > 1e-9 && sweeps < 5) { // left: a floating-point comparison
    for (int j = 1; j < m - 1; j++)                  // transformed
      for (int i = 1; i < n - 1; i++)
        v[i * m + j] = 0.25 * (u[(i - 1) * m + j] + u[(i + 1) * m + j] + u[i * m + j - 1] + u[i * m + j + 1]);
    note_number(v[m + 2]);
    for (int j = 0; j < m; j++) // transformed
      for (int i = 0; i < n; i++)
        v[i * m + j] *= 0.9;
    double *old = u;
    u = v, v = old;
    sweeps++;
  }
  return sweeps;
}

static void run(int n, int m, int p) {
  nearest_centre(n, m, p, I(0), F(0), F(1));
  note_number(used_afterwards(n, m, D(0), D(1)));
  conditions_on_data(n, m, D(1), D(2), D(3));
  padded_convolution(n, m, F(1), F(2), F(3));
  errno = EINTR;
  library_calls(n, m, D(0), D(2));
  note_number(errno);
  failing_calls(n, m, D(1), D(3));
  note_number(errno);
  helpers(n, m, p, D(1), D(2), D(3));
  local_array(n, m, F(2), F(3));
  note_number(until_converged(n, m, D(2), D(3)));
}
