// Kiln's loops are called from the program's own team, and from its orphaned worksharing.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 300, COUNT = 4 };
static double a[N * N], c[COUNT][N * N];

__attribute__((noinline)) void product(int n, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * a[k * n + j];
}

__attribute__((noinline)) void orphaned(int n) {
#pragma omp for
  for (int at = 0; at < COUNT; at++) {
    double *own = c[at + rand() / (RAND_MAX + 1.0) > COUNT ? 0 : at];
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++)
          own[i * n + j] += a[i * n + k] * a[k * n + j];
  }
}

static int threads(void) {
  int count = 0;
  char line[256];
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status))
    sscanf(line, "Threads: %d", &count);
  return count;
}

int main(int count, char **arguments) {
  for (int at = 0; at < N * N; at++)
    a[at] = at % 7;
  omp_set_max_active_levels(2);
  orphaned(N);
#pragma omp parallel num_threads(1)
  product(N, c[0]);
  printf("%d threads\n", threads());
#pragma omp parallel for num_threads(2)
  for (int at = 0; at < COUNT; at++)
    product(N, c[at]);
  printf("%d threads, %.0f\n", threads(), c[3][777]);
}
