// Each parallel construct ends in the verdict that it must get.

#include <omp.h>

void waits(int n, double *a, double *b) {
#pragma omp parallel // race-free
  {
#pragma omp for // race-free
    for (int i = 0; i < n; i++)
      a[i] = i;
#pragma omp for nowait // race
    for (int i = 0; i < n; i++)
      b[i] = a[n - 1 - i];
#pragma omp for // race
    for (int i = 0; i < n; i++)
      a[i] = 0;
  }
}

void static_schedules(int n, double *a) {
#pragma omp parallel // race-free
  {
#pragma omp for schedule(static) nowait // race-free
    for (int i = 0; i < n; i++)
      a[i] = i;
#pragma omp for schedule(static) // race-free
    for (int i = 0; i < n; i++)
      a[i] *= 2;
#pragma omp for schedule(static) nowait // race
    for (int i = 0; i < n; i++)
      a[i] = i;
#pragma omp for schedule(static) // race
    for (int i = 0; i < n; i++)
      a[i + 1] *= 2;
  }
}

void time_steps(int n, int steps, double *a, double *b) {
#pragma omp parallel // race-free
  for (int t = 0; t < steps; t++) {
#pragma omp for // race-free
    for (int i = 1; i < n; i++)
      b[i] = a[i - 1];
#pragma omp for // race-free
    for (int i = 1; i < n; i++)
      a[i] = b[i - 1];
  }
#pragma omp parallel // race-free
  for (int t = 0; t < steps; t++) {
#pragma omp for // race
    for (int i = 1; i < n; i++)
      b[i] = a[i - 1];
#pragma omp for nowait // race
    for (int i = 1; i < n; i++)
      a[i] = b[i - 1];
  }
}

void other_work(int n, double *a) {
  double sum;
#pragma omp parallel // race-free
  {
#pragma omp master
    sum = 0;
#pragma omp for reduction(+ : sum) // race
    for (int i = 0; i < n; i++)
      sum += a[i];
#pragma omp single
    sum = 0;
#pragma omp for reduction(+ : sum) // race-free
    for (int i = 0; i < n; i++)
      sum += a[i];
  }
#pragma omp parallel // race
  {
#pragma omp for // race-free
    for (int i = 0; i < n; i++)
      a[i] = 0;
    sum = 1;
  }
#pragma omp parallel // unknown
  {
#pragma omp task
    a[0] = 1;
#pragma omp for // unknown
    for (int i = 0; i < n; i++)
      a[i] = 0;
  }
#pragma omp parallel // unknown
  {
#pragma omp single nowait
#pragma omp task
    a[0] = 1;
#pragma omp for // unknown
    for (int i = 0; i < n; i++)
      a[i] = 0;
  }
}

void by_hand(int n, double *a) {
#pragma omp parallel // race-free
  {
    int each = n / omp_get_num_threads(), first = each * omp_get_thread_num();
    for (int i = first; i < first + each; i++)
      a[i] = 0;
  }
#pragma omp parallel sections // race
  {
    a[0] = 1;
#pragma omp section
    a[1] = a[0];
  }
}

void orphans(int n, double *a) {
#pragma omp for // race-free
  for (int i = 0; i < n; i++)
    a[i] = 0;
#pragma omp for // race
  for (int i = 0; i < n; i++)
    a[i] = a[i + 1];
}

void waiting_on_a_flag(int n, int *a) {
  int ready = 0;
#pragma omp parallel for schedule(static, 1) num_threads(2) // unknown
  for (int i = 0; i < 2; i++) {
    for (int seen = !i; !seen;) {
#pragma omp atomic read seq_cst
      seen = ready;
    }
    a[0]++;
#pragma omp atomic write seq_cst
    ready = 1;
  }
}
