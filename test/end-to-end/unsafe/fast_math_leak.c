// Built with -ffast-math. The second function asks for precise arithmetic.
#include <stdio.h>
#include <string.h>
enum { N = 500 };
void scale(int n, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] *= 3;
}
#pragma float_control(precise, on)
__attribute__((noinline)) void clamp(int n, double *out, const double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double x = a[i * n + j];
      out[i * n + j] = x < 1 ? x : 1;
    }
}
static double a[N * N], out[N * N];
int main(void) {
  memset(a, 0xff, 1000 * sizeof *a); // NaNs
  clamp(N, out, a);
  printf("%g\n", out[0]);
}
