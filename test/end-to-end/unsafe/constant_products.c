// Under -ffp-contract=on, clang rounds a product first if unrolling or inlining makes a constant of it.
#include <stdio.h>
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
}
