// Inside `teams`, libomp starts more threads than omp_get_max_threads() says.
#include <omp.h>
#include <stdio.h>
enum { N = 700 };
static double a[N * N], b[N * N], c[N * N];
__attribute__((noinline)) int product(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double s = 0;
      for (int k = 0; k < n; k++)
        s += a[i * n + k] * b[k * n + j];
      c[i * n + j] = s;
    }
  return 1;
}
int main(void) {
  for (int i = 0; i < N * N; i++)
    a[i] = i % 5, b[i] = i % 7;
  omp_set_num_threads(1);
#pragma omp teams num_teams(1)
  product(N, c, a, b);
  double s = 0;
  for (int i = 0; i < N * N; i++)
    s += c[i] * (i % 3);
  printf("%.0f\n", s);
}
