#include "check.h"

#include <errno.h>
#include <math.h>

// `rare` is null unless a weight says otherwise, and none does.
KERNEL void reads_under_a_condition(int n, int m, float *a, const float *weights, const float *rare) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++)
      if (weights[i * m + j] > 0)
        a[i * m + j] += weights[i * m + j] > 100 ? rare[i * m + j] + rare[0] : 1;
}

// Lanes past the edge, and lanes that fail the test, have negative numbers.
KERNEL void roots(int n, int m, double least, double *a, const double *b) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++) {
      double x = b[i * m + j] * b[i * m + j] + 1 - least;
      a[i * m + j] =
          (b[i * m + j] > 0 ? sqrt(b[i * m + j]) : 0) + (sqrt(x / fabs(b[i * m + j] + 9) - 0.1) > 0);
    }
}

KERNEL void interleaved(int n, int m, float out[][3], const float in[][2], const double *odd) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++) {
      out[i * m + j][0] = in[i * m + j][0] * in[i * m + j][1];
      out[i * m + j][2] += odd[i * 2 * m + 2 * j + 1];
    }
}

KERNEL void sums_at_borders(int n, int m, double *out, double *before, const double *in) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++) {
      double sum = 1, other = 2;
      for (int d = -2; d <= 2; d++) {
        double old = sum;
        if (y + d >= 0 && y + d < n)
          for (int e = 0; e < 3; e++)
            if (x + e < m)
              sum += in[(y + d) * m + x + e];
        if (x > 0)
          sum *= in[y * m + x - 1];
        if (x + d > 3)
          other = old + in[y * m + x];
        else
          other = sum, sum = old;
      }
      out[y * m + x] = sum, before[y * m + x] = other;
    }
}

KERNEL void few_cases(int n, int m, unsigned char *out, const unsigned char *in) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++) {
      int kind = in[i * m + j] % 5;
      switch (kind) {
      case 0:
      case 3:
        out[i * m + j] = 7;
        break;
      case 1:
        out[i * m + j] += kind == 2 || in[i * m + j] == 6;
      }
    }
}

KERNEL void tridiagonal(int n, int m, double *u, double *factors) {
  for (int t = 0; t < 2; t++) // transformed
    for (int i = 0; i < n; i++) {
      factors[i * m] = 0;
      for (int j = 1; j < m; j++)
        factors[i * m + j] = u[j * n + i] / (3 - factors[i * m + j - 1]);
      for (int j = m - 2; j >= 0; j--)
        u[j * n + i] -= factors[i * m + j] * u[(j + 1) * n + i];
    }
}

KERNEL void all_but_itself(int n, double *force, const double *place) {
  for (int i = 0; i < n; i++) { // transformed
    double sum = 0;
    for (int j = 0; j < n; j++)
      if (i != j)
        sum += 1 / (3 + place[i] - place[j]);
    force[i] = sum;
  }
}

KERNEL void recurrence_along_rows(int n, int m, float *out, const float *in) {
  for (int i = 0; i < n; i++) { // transformed
    float state = 0;
    for (int j = 0; j < m; j++)
      out[i * m + j] = state = in[i * m + j] - state / 2;
  }
}

KERNEL void scaled_rows_by_rows(int n, int m, int p, float scale, float *c, const float *a, const float *b) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        c[i * m + j] += scale * a[i * p + k] * (b[j * p + k] + scale);
}

static void run(int n, int m, int p) {
  all_but_itself(m, D(0), D(1));
  recurrence_along_rows(n, m, F(0), F(1));
  scaled_rows_by_rows(n, m, p, 0.3f, F(2), F(0), F(1));
  reads_under_a_condition(n, m, F(0), F(1), overlapping ? F(2) : NULL);
  for (int least = 0; least < 3; least += 2) {
    errno = 0;
    roots(n, m, least, D(0), D(1));
    note_number(errno);
  }
  interleaved(n, m, (void *)F(2), (void *)F(3), D(2));
  sums_at_borders(n, m, D(0), D(1), D(3));
  few_cases(n, m, B(0), B(1));
  tridiagonal(n, m, D(2), D(3));
}
