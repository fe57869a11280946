// Four local arrays share one place on a stack that has no room for more.
#include <pthread.h>
#include <stdio.h>
enum { N = 100, M = 6000 };
static double a[N * M];
#define PHASE                                                                                                \
  for (int i = 0; i < n; i++) {                                                                              \
    double t[M];                                                                                             \
    for (int j = 0; j < m; j++)                                                                              \
      t[j] = a[i * m + j] * 2;                                                                               \
    for (int j = 1; j < m; j++)                                                                              \
      a[i * m + j] = t[j] + t[j - 1];                                                                        \
  }
__attribute__((noinline)) void smooth(int n, int m) { PHASE PHASE PHASE PHASE }
static void *work(void *unused) {
  smooth(N, M);
  return 0;
}
int main(void) {
  for (int at = 0; at < N * M; at++)
    a[at] = at % 7;
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 128 << 10);
  pthread_create(&thread, &attributes, work, 0);
  pthread_join(thread, 0);
  printf("%.0f\n", a[N * M - 1]);
}
