// `errno` ends with the code of the last call that fails. Each kernel gets two failures, in every order.
#include <errno.h>
#include <math.h>
#include <stdio.h>
#define KERNEL __attribute__((noinline)) void
enum { N = 300 };
static double a[N * N], b[N * N], c[N * N];

KERNEL by_columns(int n, double x) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      b[i * n + j] = log(a[i * n + j]);
}

KERNEL backwards(int n, double x) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = 0; j < n; j++)
      b[i * n + j] = log(a[i * n + j]) + exp(1 / (a[i * n + j] + 1e-9));
}

KERNEL two_nests(int n, double x) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      b[i * n + j] = log(fabs(a[i * n + j]));
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      c[i * n + j] = sqrt(a[i * n + j]) + b[i * n + j];
}

KERNEL roots_and_rows(int n, double x) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      c[i * n + j] = sqrt(a[i * n + j]);
    b[i] = log(fabs(a[i * n + 7]));
  }
}

KERNEL used_in_a_triangle(int n, double x) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double t = log(a[i * n + j]);
      if (j > i)
        b[i * n + j] = t;
    }
}

KERNEL used_on_one_side(int n, double x) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double t = sqrt(a[i * n + j]);
      b[i * n + j] = a[i * n + j] > 0 ? t / c[i * n + j] : 0;
    }
}

KERNEL invariant(int n, double x) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      b[i * n + j] = log(a[i * n + j]) + exp(x);
}

int main(void) {
  void (*kernels[])(int, double) = {by_columns,         backwards,        two_nests, roots_and_rows,
                                    used_in_a_triangle, used_on_one_side, invariant};
  int cells[] = {7, 290, 5 * N + 7, 5 * N + 9, 150 * N + 3, 299 * N + 7, 299 * N + 298};
  for (int kernel = 0; kernel < 7; kernel++, puts(""))
    for (int pair = 0; pair < 49; pair++) {
      for (int at = 0; at < N * N; at++)
        a[at] = c[at] = 1 + at;
      a[cells[pair / 7]] = -1;
      a[cells[pair % 7]] = pair % 8 ? 0 : 2;
      errno = EINTR;
      kernels[kernel](N, pair % 3 ? 1 : 1000);
      printf("%d ", errno);
    }
}
