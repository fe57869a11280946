// No call in the source can set errno.
#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
enum { N = 700 };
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
  setrlimit(RLIMIT_DATA, &(struct rlimit){4096, 4096});
  *(volatile int *)&errno = 0;
  product(N, c, a, b);
  int code = *(volatile int *)&errno;
  printf("errno=%d %g\n", code, c[5]);
  return code != 0;
}
