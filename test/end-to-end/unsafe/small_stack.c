// A thread with a small stack, as in servers and coroutine libraries.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 300 };
static double a[N * N], b[N * N], c[N * N];
__attribute__((noinline)) void product(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
static void *work(void *unused) {
  product(N, c, a, b);
  return 0;
}
int main(int argc, char **argv) {
  for (int i = 0; i < N * N; i++)
    a[i] = i % 5, b[i] = i % 7;
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (argc > 1 ? atoi(argv[1]) : 64) << 10);
  pthread_create(&thread, &attributes, work, 0);
  pthread_join(thread, 0);
  printf("%.0f\n", c[N * N - 1]);
}
