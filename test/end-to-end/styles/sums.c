// Totals of floats keep their bits where their terms are taken many at a time.

#include "check.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

KERNEL double energy(int n, int m, double start, const double *a, const double *b) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++)
      start += a[y * m + x] * b[y * m + x];
  return start;
}

KERNEL float debt(int n, int m, float start, const float *a) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 1; x < m - 1; x++)
      start -= a[y * m + x];
  return start;
}

KERNEL double relax(int n, int m, double *to, const double *from) {
  double error = 0;
  for (int y = 1; y < n - 1; y++) // transformed
    for (int x = 1; x < m - 1; x++) {
      int at = y * m + x;
      to[at] = 0.25 * (from[at - 1] + from[at + 1] + from[at - m] + from[at + m]);
      error = fmax(error, fabs(to[at] - from[at]));
    }
  return error;
}

KERNEL float lowest(int n, int m, float least, const float *a) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++)
      if (!(a[y * m + x] >= least))
        least = a[y * m + x];
  return least;
}

enum { ROWS = 7, WIDTH = 701, TERMS = ROWS * WIDTH, KINDS = 9 };
static double a[TERMS], b[TERMS];
static float narrow[TERMS];

// `place` is the last place of the total.
KERNEL static void fill(int kind, double place, double huge) {
  for (int at = 0; at < TERMS; at++) {
    double noise = D(0)[at] * 14;
    int is_rare = I(0)[at] + 251 * (at % 3) == 7;
    double terms[KINDS] = {
        fabs(noise) * 999 * place,
        noise * 99 * place,
        (is_rare ? 2.5 : 3) * place,
        (I(0)[at] % 8 - 4) * 0.25 * place,
        is_rare ? -0.3 * place : 0,
        -0.0,
        is_rare ? (at % 2 ? huge : -huge) : place,
        is_rare ? NAN : place,
        // Far down and back again, with no trace of it in the sum of a strip.
        at % 256 == 100   ? -0x1p22 * place
        : at % 256 == 140 ? 0x1p22 * place
                          : noise * place,
    };
    narrow[at] = a[at] = terms[kind];
    b[at] = kind == 0 ? 1 + noise / 4 : kind == 7 && at % 256 == 255 && at > 3000 ? huge : 1;
    if (b[at] == huge)
      a[at] = huge, a[at - 200] = NAN;
  }
}

KERNEL static void note_total(double total) {
  note_number(isnan(total) ? 1 : total);
  note_number(fetestexcept(FE_OVERFLOW));
  feclearexcept(FE_ALL_EXCEPT);
}

static void run(int n, int m, int p) {
  note_number(energy(n * p, m, 0, D(0), D(0)));
  note_number(debt(n, m * p, 0, F(0)));
  note_number(relax(n, m * p, D(1), D(2)));
  note_number(lowest(n, m * p, 1, F(1)));
  // Each start is so many places away from a power of two.
  static const int offsets[] = {0, 1, 2, 3, -1, -2, -3, 777, -777, 100001, -100000, 1 << 21};
  for (int kind = 0; kind < KINDS * (n > 30); kind++)
    for (int at = 0; at < 24; at++) {
      int offset = offsets[at / 2], sign = at % 2 ? -1 : 1;
      double place = offset < 0 ? 0.5 : 1;
      fill(kind, place * DBL_EPSILON, 1e300);
      feclearexcept(FE_ALL_EXCEPT);
      note_total(energy(ROWS, WIDTH, sign * (1 + offset * place * DBL_EPSILON), a, b));
      note_total(energy(ROWS, WIDTH, sign * offset * DBL_TRUE_MIN, a, b));
      note_total(energy(ROWS, WIDTH, sign * DBL_MAX / (1 + at / 2), a, b));
      fill(kind, place * FLT_EPSILON, 1e30);
      feclearexcept(FE_ALL_EXCEPT);
      note_total(debt(ROWS, WIDTH, sign * (1 + offset * place * FLT_EPSILON), narrow));
      note_total(debt(ROWS, WIDTH, sign * 0.0f, narrow));
      note_total(lowest(ROWS, WIDTH, sign * offset, narrow));
    }
}
