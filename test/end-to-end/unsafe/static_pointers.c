// Static pointers that look as if each had a block of its own, and yet share one.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 700, BYTES = 8 * (N * N + 1) };
static double *own, *whole, *shifted, *copy, *cleared, *fixed;
static double cells[N + 1];

#define SMEAR(name, to, from)                                                                                \
  __attribute__((noinline)) double name(int n) {                                                             \
    from[0] = 1;                                                                                             \
    for (int at = 0; at < n; at++)                                                                           \
      to[at] = from[at] + 1;                                                                                 \
    return from[n];                                                                                          \
  }
SMEAR(one_call, shifted, whole)
SMEAR(assigned, copy, own)
SMEAR(returned, cleared, fixed)

__attribute__((noinline)) void region(int n) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      own[i * n + j] += whole[i * n + j];
}

__attribute__((noinline)) static double *wipe(double *start) { return memset(start, 0, 8 * N); }

int main(int count, char **arguments) {
  own = calloc(1, BYTES), whole = calloc(1, BYTES);
  shifted = whole + 1, copy = own + 1;
  fixed = wipe(cells), cleared = wipe(cells + 1);
  printf("%g %g %g\n", one_call(N - count), assigned(N - count), returned(N - count));
  region(N - count);
  printf("%g\n", own[5]);
}
