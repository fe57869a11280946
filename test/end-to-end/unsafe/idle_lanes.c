// No operation of the source is invalid, overflows or divides by zero, though one in an idle lane easily
// would.
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#define KERNEL __attribute__((noinline)) void
#define EACH                                                                                                 \
  for (int i = 0; i < n; i++)                                                                                \
    for (int j = 0; j < n; j++)
#define AT (i * n + j)
enum { N = 403 };
static double a[N * N], b[N * N], c[N * N];
static float f[N * N], g[N * N];
static int whole[N * N];

KERNEL reciprocal(int n) { EACH c[AT] = 1 / a[AT]; }
KERNEL times_infinity(int n) { EACH c[AT] = b[i * n] * a[AT]; }
KERNEL compared(int n) { EACH c[AT] = a[AT] < 3 ? a[AT] : 1 / a[AT]; }
KERNEL converted(int n) { EACH whole[AT] = 1000 / a[AT]; }
KERNEL mixed(int n) { EACH c[AT] = f[AT] / g[AT] * a[AT]; }
KERNEL root(int n) { EACH c[AT] = 1 / sqrt(a[AT] - 0.5); }
KERNEL unless_zero(int n) { EACH c[AT] = 1 / (a[AT] > 1 ? a[AT] - 1 : 3); }
KERNEL if_not_zero(int n) { EACH c[AT] = a[AT] != 1 ? 1 / (a[AT] - 1) : 3; }
KERNEL shifted(int n) { EACH whole[AT] = (unsigned)whole[AT] < 8 ? 5 << whole[AT] : 1u << (j & 31); }
KERNEL counted(int n) { EACH c[AT] = a[AT] / (n - j); }

// LLVM would move the root and the quotient out of the inner loop, and so out of their conditions.
KERNEL ahead(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++)
      c[AT] = a[AT] < 0 ? sqrt(-0.5 * i) + 1.0 / i : c[AT - 1] + ilogb(a[AT]);
}

KERNEL fixed_size(int unused) {
  const int n = N;
  EACH c[AT] = 3 / a[AT] / 7;
}

KERNEL product(int n) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        c[AT] -= b[i * n + k] * a[k * n + j];
}

KERNEL quotients(int n) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        c[AT] += 2 / a[i * n + k] / a[k * n + j];
}

int main(void) {
  void (*kernels[])(int) = {reciprocal, times_infinity, compared,   converted, mixed,
                            root,       counted,        fixed_size, product,   unless_zero,
                            ahead,      if_not_zero,    quotients,  shifted};
  for (int kernel = 0; kernel < 14; kernel++) {
    for (int at = 0; at < N * N; at++)
      a[at] = f[at] = g[at] = 1 + at % 7, b[at] = INFINITY, c[at] = 0;
    feclearexcept(FE_ALL_EXCEPT);
    kernels[kernel](N);
    int raised = fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    printf("%d: %d %a %d\n", kernel, raised, c[N * N - 2], whole[N * N - 2]);
  }
}
