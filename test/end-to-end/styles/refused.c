#include "check.h"

#include <errno.h>
#include <math.h>

KERNEL void unknown_call(int n, int m, double *a) {
  for (int i = 0; i < n; i++) // left: it calls `note_number`, whose effects Kiln cannot model (line 9)
    for (int j = 0; j < m; j++)
      note_number(a[i * m + j]);
}

KERNEL void indirect(int n, int m, double *a, const int *index) {
  for (int i = 0; i < n; i++) // left: no tiles, threads or vectors
    for (int j = 0; j < m; j++)
      a[index[j]] += i;
}

KERNEL void chosen_rows(int n, int m, double **rows, const int *choice) {
  for (int i = 0; i < n; i++) // left: depends on a pointer that is read from `rows`
    for (int j = 0; j < m; j++)
      rows[choice[j] % 2][j] += i;
}

KERNEL void early_exit(int n, int m, double *a) {
  for (int i = 0; i < n; i++) // left: a loop can be left early
    for (int j = 0; j < m; j++) {
      if (a[i * m + j] > 0.05)
        return;
      a[i * m + j] *= 2;
    }
}

// The subscripts would have to be known before the loops have made them.
KERNEL void chase(int n, int m, int *next) {
  for (int i = 0; i < n; i++) // left: depends on `next`, which the loops might change
    for (int j = 0; j < m; j++)
      next[j] = next[next[j] % 251] % 251;
}

KERNEL void volatile_cells(int n, int m, volatile int *a) {
  for (int i = 0; i < n; i++) // left: it has a volatile or atomic access
    for (int j = 0; j < m; j++)
      a[i * m + j] += j;
}

KERNEL void negative_remainder(int n, int m, double *a) {
  for (int i = 0; i < n; i++) // left: is negative where `/`, `%`
    for (int j = 0; j < m; j++)
      a[i * 9 + (j - 3) % 4] += j;
}

KERNEL void shrinking_bound(int n, int *a, int *limit) {
  for (int i = 0; i < n; i++) // left: depends on `limit`, which the loops change in memory
    for (int j = 0; j < *limit; j++)
      a[i * 300 + j] = 1, *limit -= 1;
}

KERNEL void watching_errno(int n, int m, double *a) {
  for (int i = 0; i < n; i++) // left: it uses `errno`
    for (int j = 0; j < m; j++) {
      double root = sqrt(a[i * m + j]);
      a[i * m + j] = errno ? 0 : root;
    }
}

KERNEL void tiny(double a[3][3]) {
  for (int i = 0; i < 3; i++) // left: no tiles, threads or vectors
    for (int j = 0; j < 3; j++)
      a[0][0] = a[0][0] * a[i][j];
}

static void run(int n, int m, int p) {
  double *rows[] = {D(0), D(1)};
  unknown_call(n, m, D(0));
  indirect(n, m, D(1), I(0));
  chosen_rows(n, m, rows, I(0));
  early_exit(n, m, D(2));
  volatile_cells(n, m, I(1));
  chase(n, m, I(1));
  negative_remainder(n, m, D(1));
  shrinking_bound(p, I(2), I(3));
  errno = 0;
  watching_errno(n, m, D(3));
  tiny((void *)D(2));
}
