#include "check.h"

#include <complex.h>
#include <errno.h>
#include <math.h>

KERNEL void complex_product(int n, int m, int p, double complex *c, const double complex *a,
                            const double complex *b) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        c[i * m + j] += a[i * p + k] * b[k * m + j];
}

KERNEL void correlate(int n, int m, float complex *out, const float complex *x, const float complex *y) {
  for (int lag = 0; lag < n; lag++) { // transformed
    float complex sum = 0;
    for (int t = 0; t < m; t++)
      sum += x[t + lag] * conjf(y[t]);
    out[lag] = sum;
  }
}

typedef struct {
  double re, im;
} Pair;

KERNEL void flip(int n, int m, Pair *to, const Pair *from) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++)
      to[j * n + i] = from[i * m + j];
}

KERNEL void cleared_rows(int n, int m, int p, float *c, float *copy, const float *a, const float *b) {
  for (int i = 0; i < n; i++) { // transformed
    memset(c + i * m, 0, m * sizeof *c);
    for (int k = 0; k < p; k++)
      for (int j = 0; j < m; j++)
        c[i * m + j] += a[i * p + k] * b[k * m + j];
    memcpy(copy + i * m, c + i * m, m * sizeof *c);
  }
}

KERNEL void scratch_row(int n, int m, double *out, const double *in) {
  for (int i = 0; i < n; i++) { // transformed
    double row[m + 1];
    for (int j = 0; j <= m; j++)
      row[j] = in[i * m + j] * in[j];
    for (int j = 0; j < m; j++)
      out[i * m + j] = row[j + 1] - row[j];
  }
}

// The cell that is read is one of those that the row's loop writes, under another address.
KERNEL void chosen_cell(int n, int m, int p, double *out, const double *in) {
  for (int i = 0; i < n; i++) { // transformed
    double row[3 + m % 2];
    for (int j = 0; j < 3; j++)
      row[j] = in[i * 3 + j];
    out[i] = row[p % 3];
  }
}

struct Job {
  int n, m;
  double *out, *extra;
};

KERNEL void fields(const struct Job *job, const double *in) {
  for (int j = 0; j < job->m; j++) // transformed
    for (int i = 0; i < job->n; i++)
      if (in[i * job->m + j] > 0)
        job->out[i * job->m + j] = in[i * job->m + j] + job->extra[j];
}

#define HORNER(x) (((((x) * (x) + 0.25) * (x) - 0.5) * (x) + 0.125) * (x) - 0.75)

static double long_helper(double x, double y) {
  x = HORNER(x) * y, y = HORNER(y) * x, x = HORNER(x) * y, y = HORNER(y) * x, x = HORNER(x) * y,
  y = HORNER(y) * x;
  x = HORNER(x) * y, y = HORNER(y) * x, x = HORNER(x) * y, y = HORNER(y) * x, x = HORNER(x) * y,
  y = HORNER(y) * x;
  x = HORNER(x) * y, y = HORNER(y) * x, x = HORNER(x) * y, y = HORNER(y) * x, x = HORNER(x) * y,
  y = HORNER(y) * x;
  x = HORNER(x) / 2, y = HORNER(y) / 2, x = HORNER(x) / 2, y = HORNER(y) / 2, x = HORNER(x) / 2,
  y = HORNER(y) / 2;
  x = HORNER(x) / 2, y = HORNER(y) / 2, x = HORNER(x) / 2, y = HORNER(y) / 2, x = HORNER(x) / 2,
  y = HORNER(y) / 2;
  return x - y;
}

KERNEL void with_helper(int n, int m, double *out, const double *x, const double *y) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++)
      out[i * m + j] = long_helper(x[i], y[j]);
}

KERNEL void single_loop(int n, double *out, const double *in) {
  for (int i = 0; i < n; i++) // transformed
    out[i] = exp(in[i]) * sin(in[i] + i);
}

// Infinite factors give NaNs, which C repairs.
KERNEL void field(int n, int m, double complex *out, const double complex *at, const double complex *poles) {
  for (int i = 0; i < n; i++) { // transformed
    double complex sum = 0;
    for (int j = 0; j < m; j++)
      sum += poles[j] / (at[i] - poles[j] + 1);
    out[i] = sum;
  }
}

// Some terms overflow if `growth` is large.
KERNEL void spectrum(int n, int m, double growth, double *out, const double *signal) {
  for (int i = 0; i < n; i++) { // transformed
    double complex sum = 0;
    for (int j = 0; j < m; j++)
      sum += signal[j] * cexp(__builtin_complex(i == 2 && j == 3 ? growth : 0.0, -0.1 * i * j));
    out[i] = cabs(sum) + cimag(clog(sum));
  }
}

KERNEL void repaired(int n, int m, double complex *out, const double complex *a, const double complex *b) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++)
      out[i * m + j] = a[i] * b[j];
}

static void run(int n, int m, int p) {
  field(n, m, (void *)D(3), (void *)D(1), (void *)D(2));
  for (int growth = 0; growth <= 1000; growth += 1000) {
    double out[40];
    errno = 0;
    spectrum(n, m, growth, out, D(1));
    note_number(errno);
    note(out, MIN(n, 2 + 99 * !growth) * sizeof *out);
  }
  complex_product(n, m, p, (void *)D(0), (void *)D(1), (void *)D(2));
  correlate(n, m, (void *)F(0), (void *)F(1), (void *)F(2));
  flip(n, m, (void *)D(1), (void *)D(2));
  cleared_rows(n, m, p, F(0), F(1), F(2), F(3));
  scratch_row(n, m, D(2), D(3));
  chosen_cell(n, m, p, D(0), D(3));
  fields(&(struct Job){n, m, D(3), D(0)}, D(1));
  with_helper(n, m, D(0), D(1), D(2));
  single_loop(n * m, D(1), D(2));
  double complex a[80], b[80], out[80 * 80];
  for (int at = 0; at < 80; at++)
    a[at] = at % 5 ? __builtin_complex(at + 0.0, 1.0) : __builtin_complex(HUGE_VAL, HUGE_VAL),
    b[at] = __builtin_complex(at + 1.0, at % 3 ? 2.0 : 0.0);
  repaired(n, m, out, a, b);
  for (int at = 0; at < n * m; at++)
    note_number(isnan(creal(out[at])) ? 1 : creal(out[at])),
        note_number(isnan(cimag(out[at])) ? 1 : cimag(out[at]));
}
