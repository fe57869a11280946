// Each parallel construct ends in the verdict that it must get.

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void elsewhere(int);
int decides(void);

static void put(double *at, double value) { *at = value; }
static int clamp(int i, int most) {
  if (i > most)
    return most;
  return i;
}
static int depth(int n) { return n ? depth(n - 1) + 1 : 0; }

void calls(int n, double *a) {
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++) {
    double local;
    put(&local, sqrt(a[i]));
    put(&a[clamp(i, n)], local);
    printf("%g\n", a[i]);
  }
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    put(&a[clamp(i, 10)], 0);
#pragma omp parallel for // unknown
  for (int i = 0; i < n; i++)
    elsewhere(i);
#pragma omp parallel for // unknown
  for (int i = 0; i < n; i++)
    a[i] = rand();
#pragma omp parallel for // unknown
  for (int i = 0; i < n; i++)
    a[depth(i)] = 0;
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++) {
    double *scratch = malloc(8 * sizeof *scratch);
    scratch[0] = a[i];
    free(scratch);
  }
}

void conditions_on_data(int n, double *a, int *found) {
#pragma omp parallel for // unknown
  for (int i = 0; i < n; i++)
    if (a[i] == 0)
      *found = i;
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    while (a[i] > 1)
      a[i] /= 2;
  if (decides())
#pragma omp parallel for // unknown
    for (int i = 0; i < n; i++)
      *found = i;
}

void jumps(int n, double *a) {
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++) {
    if (i % 2)
      continue;
    a[i / 2] = 0;
  }
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    switch (i) {
    case 3:
      a[i]++;
    case 4:
      a[n]++;
    }
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    switch (i) {
    case 3:
      a[n]++;
      break;
    default:
      a[i]++;
    }
#pragma omp parallel for // unknown
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 100; j++) {
      a[4 * i + j] = 0;
      if (j == 3)
        break;
    }
#pragma omp parallel for // unknown
  for (int i = 0; i < n; i++) {
    int j = 0;
  again:
    a[i + j] = 0;
    if (++j < 2)
      goto again;
  }
}

void values_from_loops(double *a) {
  int shift = 0;
  for (int k = 0; k < 4; k++)
    shift += 2;
#pragma omp parallel for // race-free
  for (int i = 0; i < 8; i++)
    a[i + shift] = a[i];
  for (; shift > 6; shift--)
#pragma omp parallel for // race
    for (int i = 0; i < 8; i++)
      a[i + shift] = a[i];
}

void values_that_escape(double *a, void (*change)(int *)) {
  int shift = 8, *alias = &shift;
  *alias = 1;
#pragma omp parallel for // race
  for (int i = 0; i < 8; i++)
    a[i + shift] = a[i];
  shift = 8;
  change(alias);
#pragma omp parallel for // unknown
  for (int i = 0; i < 8; i++)
    a[i + shift] = a[i];
}

void pointers(int n, int steps, int which, double *a, double *b) {
  double *chosen = which ? a : b, *shifted = a + 1;
#pragma omp parallel for // unknown
  for (int i = 0; i < n; i++)
    a[i] = chosen[i + 1];
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    a[i] = shifted[i];
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for // race-free
    for (int i = 0; i < n; i++)
      a[i] = b[i + 1];
    double *old = a;
    a = b, b = old;
  }
}

void forgotten_swap(int n, int steps, double *a, double *b) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for // race
    for (int i = 0; i < n; i++)
      a[i] = b[i + 1];
    b = a;
  }
}

static void copy(int n, double *to, const double *from) {
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    to[i] = from[i];
}

void overlapping_arguments(int n, double *a) { copy(n, a, a + 1); }

void asserted(int n, int shift, double *a) {
  assert(shift >= n);
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    a[i + shift] = a[i];
}
