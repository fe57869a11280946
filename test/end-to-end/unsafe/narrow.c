// Rounds each double to float precision.
#include <stdio.h>
enum { N = 500 };
static double a[N * N];
__attribute__((noinline)) void to_single(int n, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] = (float)a[i * n + j];
}
int main(void) {
  for (int i = 0; i < N * N; i++)
    a[i] = 0.1;
  to_single(N, a);
  printf("%.17g\n", a[777]);
  return a[777] == 0.1;
}
