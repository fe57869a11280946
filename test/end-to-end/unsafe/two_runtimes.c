// The source has no OpenMP of its own. Some other library brings GCC's runtime along.
#include <stdio.h>
enum { N = 1000 };
static double a[N * N], b[N * N], c[N * N];
__attribute__((noinline)) void product(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double s = 0;
      for (int k = 0; k < n; k++)
        s += a[i * n + k] * b[k * n + j];
      c[i * n + j] = s;
    }
}
int main(void) {
  for (int i = 0; i < N * N; i++)
    a[i] = i % 13, b[i] = i % 7;
  product(N, c, a, b);
  double s = 0;
  for (int i = 0; i < N * N; i++)
    s += c[i] * (i % 3);
  printf("%.0f\n", s);
}
