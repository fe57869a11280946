// Every iteration calls log; one argument is negative.
#include <errno.h>
#include <math.h>
#include <stdio.h>
enum { N = 500 };
static double a[N * N], b[N * N];
__attribute__((noinline)) void logs(int n, double *b, const double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double t = log(a[i * n + j]);
      if (a[i * n + j] > 0)
        b[i * n + j] = t;
    }
}
int main(void) {
  for (int i = 0; i < N * N; i++)
    a[i] = 1 + i;
  a[777] = -1;
  errno = 0;
  logs(N, b, a);
  printf("errno=%d\n", errno);
}
