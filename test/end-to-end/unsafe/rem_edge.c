// No divisor is zero. Lanes past the end of a row are.
#include <stdio.h>
enum { N = 1001 };
static int a[N * N], b[N * N], c[N * N];
__attribute__((noinline)) void rem(int n, int *c, const int *a, const int *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      c[i * n + j] = a[i * n + j] % b[i * n + j];
}
int main(void) {
  for (int i = 0; i < N * N; i++)
    a[i] = i, b[i] = 1 + i % 7;
  rem(N, c, a, b);
  long s = 0;
  for (int i = 0; i < N * N; i++)
    s += c[i];
  printf("%ld\n", s);
}
