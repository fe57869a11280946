// No operation of the source is invalid or divides by zero.
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>
enum { N = 1001 };
static double a[N * N], b[N * N];
__attribute__((noinline)) void ratio(int n, double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] /= b[i * n + j];
}
int main(void) {
  for (int i = 0; i < N * N; i++)
    a[i] = i, b[i] = 1 + i % 7;
  feenableexcept(FE_INVALID | FE_DIVBYZERO);
  ratio(N, a, b);
  printf("%.17g\n", a[N * N - 2]);
}
