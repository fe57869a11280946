// An array with a cell for each pair is no measure of memory if the loops hardly touch it. Says its peak on
// the standard error.
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#define PAIRS(name, condition)                                                                               \
  __attribute__((noinline)) void name(long n, const double *x, double *e, double *g, double *near) {         \
    for (long i = 0; i < n; i++)                                                                             \
      for (long j = 0; j < n; j++) {                                                                         \
        double d = x[i] - x[j], r = 1 / (d * d + 1);                                                         \
        e[i] += r, g[j] += r * d;                                                                            \
        if (condition)                                                                                       \
          near[i * n + j] = r;                                                                               \
      }                                                                                                      \
  }
PAIRS(if_wanted, near)
PAIRS(if_close, r > 2)
PAIRS(in_a_band, j >= i - 1 && j <= i + 1)
int main(int count, char **arguments) {
  long n = atoi(arguments[1]);
  double *x = calloc(3 * n, 8), *near = calloc(n * n, 8);
  for (int at = 0; at < n; at++)
    x[at] = at % 13;
  if_wanted(n, x, x + n, x + 2 * n, 0);
  if_close(n, x, x + n, x + 2 * n, near);
  in_a_band(n, x, x + n, x + 2 * n, near);
  printf("%a %a\n", x[n + 5], x[2 * n + 5]);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  fprintf(stderr, "%ld", usage.ru_maxrss);
}
