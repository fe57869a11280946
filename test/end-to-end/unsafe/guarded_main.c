// Calls guarded.mlir with traps on.
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>
#define MEMREF double *, double *, long, long, long, long, long
enum { N = 403 };
static double a[N * N], b[N * N];
void guarded(long, double, int, MEMREF, MEMREF);
int main(void) {
  for (int at = 0; at < N * N; at++)
    a[at] = at % 2;
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  guarded(N, 0, 0, a, a, 0, N, N, N, 1, b, b, 0, N, N, N, 1);
  printf("%g %g\n", b[N * N - 2], b[N * N - 1]);
}
