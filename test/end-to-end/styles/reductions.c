#include "check.h"

KERNEL long every_operation(int n, int m, const int *a, const unsigned char *b) {
  unsigned sum = 5, mixed = 9, any = 0, all = ~0u, lowest = 77;
  int highest = -3, least = 900;
  int brightest = 1;
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++) {
      int x = a[i * m + j] * 7 - 800;
      sum -= x, mixed ^= x, any |= 1u << (x & 15), all &= x | 0x5555;
      lowest = MIN(lowest, (unsigned)x), highest = MAX(x, highest), least = x <= least ? x : least;
      brightest = MAX(brightest, b[i * m + j]);
    }
  note_number(sum), note_number(mixed), note_number(any), note_number(all), note_number(lowest);
  return highest * 100000L + least * 300 + brightest;
}

KERNEL void only_some_terms(int n, int m, int *counts, const float *a) {
  for (int i = 0; i < n; i++) { // transformed
    int count = 0;
    for (int j = 0; j <= i && j < m; j++)
      if (a[i * m + j] > 0)
        count += j;
    counts[i] = count;
  }
}

KERNEL void once_for_each_step(int n, int m, int steps, int *totals, int *a) {
  for (int t = 0; t < steps; t++) { // transformed
    int total = 0;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        total += a[i * m + j] * t;
    a[0] = totals[t] = total & 1023;
  }
}

// Each of these looks like a sum at first sight.
KERNEL int in_order(int n, int m, int *prefixes, const int *a) {
  unsigned hashed = 1, alternating = 2, running = 3, reset = 4;
  for (int i = 0; i < n; i++) // left: would make these loops faster
    for (int j = 0; j < m; j++) {
      hashed = hashed * 31 + a[i * m + j];
      alternating = a[i * m + j] - alternating;
      prefixes[j * n + i] = running += a[i * m + j];
      reset = a[i * m + j] > 200 ? 0 : reset + 1;
    }
  return hashed ^ alternating ^ reset;
}

KERNEL void best_bracketing(int n, int cost[70][70]) {
  for (int i = n - 1; i >= 0; i--) // transformed
    for (int j = i + 1; j < n; j++) {
      cost[i][j] = MIN(cost[i][j], cost[i][j - 1] + 9);
      for (int k = i + 1; k < j; k++)
        cost[i][j] = MIN(cost[i][j], cost[i][k] + cost[k + 1][j]);
    }
}

static void run(int n, int m, int p) {
  note_number(every_operation(n, m, I(0), B(0)));
  only_some_terms(n, m, I(1), F(0));
  once_for_each_step(n, m, p, I(2), I(3));
  note_number(in_order(n, m, I(1), I(0)));
  best_bracketing(m, (void *)I(2));
}
