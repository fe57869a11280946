// Under -ffp-contract=on, clang rounds a product first if unrolling or inlining makes a constant of it.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { N = 40000, M = 403 };
static double a[N * 8];

__attribute__((noinline)) void unrolled(int n) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < 8; k++)
      a[i * 8 + k] += 0.1 * k;
}

__attribute__((noinline)) void left_over(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < M; j++)
      a[i * M + j] += 0.1 * j;
}

static void inlined(int n, double x, double y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] += x * y;
}

__attribute__((noinline)) void never_constant(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] += 0.1 * j;
}

double step, pull;
static void from_globals(int n, double *restrict v) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      v[i * n + j] += step * pull;
}

#define FOUR(x) x x x x
// It is too large to be inlined, unless its caller rules most of it out.
void mostly_dead(int n, double *restrict v, int mode) {
  if (mode) {
    FOUR(FOUR(FOUR(FOUR(v[n] /= v[mode] + 3;))))
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      v[j * n + i] += step * pull;
}

static void from_the_heap(int n, const double *settings, double *restrict v) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      v[i * n + j] += settings[0] * settings[1];
}

static double spacing(int cells) { return 1.0 / cells; }
__attribute__((noinline)) void from_a_helper(int n) {
  double h = spacing(10);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] += h * 0.7;
}

__attribute__((noinline)) void at_most_eight(int n, int m) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < (m < 8 ? m : 8); j++)
      a[i * 8 + j] += j * 0.1;
}

static void power(int n, double exponent) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] = pow(a[i * n + j] + 1e-5 * a[i * n + j] + i, exponent);
}

int marks[M + 1][M + 2];
__attribute__((noinline)) void just_stored(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      marks[i][j] = 7;
      a[j * n + i] = (marks[i][j] * 0.1 + a[j * n + i]) / 3;
    }
}

__attribute__((noinline)) void stored_before(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      marks[i][j + 1] = 3;
      a[j * n + i] = (marks[i][j] * 0.1 + a[j * n + i]) / 3;
    }
}

static void show(void) {
  unsigned long hash = 0, bits;
  for (int at = 0; at < N * 8; at++)
    memcpy(&bits, &a[at], 8), hash = hash * 31 + bits, a[at] = -0.013 * (at % 97);
  printf("%lx\n", hash);
}

int main(int count, char **arguments) {
  show();
  unrolled(N - count), show();
  left_over(M + count), show();
  inlined(M + count, 0.1, 0.7), show();
  never_constant(M + count), show();
  step = 0.1, pull = 0.7;
  from_globals(M + count, a), show();
  step = 0.1, pull = 0.7;
  mostly_dead(M + count, a, 0), show();
  double *settings = malloc(16);
  settings[0] = 0.1, settings[1] = 0.7;
  from_the_heap(M + count, settings, a), show();
  from_a_helper(M + count), show();
  at_most_eight(N - count, 7 + count), show();
  power(M + count, -1), show();
  just_stored(M - count), show();
  stored_before(M - count), show();
}
