// The program needs O(n) memory. Says its peak on the standard error.
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
__attribute__((noinline)) float best(int n, int d, float x[n][d], float y[n][d]) {
  float m = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float r = 0;
      for (int k = 0; k < d; k++)
        r += x[i][k] * y[j][k];
      if (r > m)
        m = r;
    }
  return m;
}
int main(int argc, char **argv) {
  int n = atoi(argv[1]), d = 1 + argc;
  float *x = malloc(4 * n * d);
  for (int i = 0; i < n * d; i++)
    x[i] = i % 17;
  printf("%g\n", best(n, d, (void *)x, (void *)x));
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  fprintf(stderr, "%ld", usage.ru_maxrss);
}
