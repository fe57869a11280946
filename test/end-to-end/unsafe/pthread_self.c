// glibc declares pthread_self __attribute__((const)).
#include <pthread.h>
#include <stdio.h>
enum { N = 2000 };
static pthread_t owner[N * N];
__attribute__((noinline)) void claim(int n, pthread_t *owner) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (!owner[i * n + j])
        owner[i * n + j] = pthread_self();
}
int main(void) {
  claim(N, owner);
  long wrong = 0;
  for (int i = 0; i < N * N; i++)
    wrong += owner[i] != pthread_self();
  printf("%ld cells have another owner\n", wrong);
  return wrong != 0;
}
