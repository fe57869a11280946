// The source tests the divisor first.
#include <stdio.h>
enum { N = 1024 };
static int a[N][N], b[N][N], c[N][N];
__attribute__((noinline)) void rem(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      c[i][j] = b[i][j] ? a[i][j] % b[i][j] : 0;
}
int main(void) {
  for (int i = 0; i < N * N; i++)
    a[i / N][i % N] = i, b[i / N][i % N] = i % 7;
  rem();
  long s = 0;
  for (int i = 0; i < N * N; i++)
    s += c[i / N][i % N];
  printf("%ld\n", s);
}
