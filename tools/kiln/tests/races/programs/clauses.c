// Each parallel construct ends in the verdict that it must get.

#include <omp.h>

int tally;
#pragma omp threadprivate(tally)

void sharing(int n, double *a, double *counts) {
  int i, j;
  double t = 0, sum = 0;
#pragma omp parallel for // race
  for (i = 0; i < n; i++)
    t = a[i], a[i] = t * t;
#pragma omp parallel for private(t) // race-free
  for (i = 0; i < n; i++)
    t = a[i], a[i] = t * t;
#pragma omp parallel for lastprivate(t) reduction(+ : sum) // race-free
  for (i = 0; i < n; i++)
    t = a[i], sum += t;
#pragma omp parallel for default(firstprivate) // race-free
  for (i = 0; i < n; i++)
    t += a[i];
#pragma omp parallel for // race
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      a[i * n + j] = 0;
#pragma omp parallel for collapse(2) // race-free
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      a[i * n + j] = 0;
#pragma omp parallel for collapse(2) // race
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      a[i] += j;
#pragma omp parallel for reduction(+ : counts[ : 4]) // race-free
  for (i = 0; i < n; i++)
    counts[i % 4]++;
#pragma omp parallel for // race-free
  for (i = 0; i < n; i++)
    tally++;
#pragma omp parallel for firstprivate(a) // race
  for (i = 0; i < n; i++)
    a[0] = i;
#pragma omp parallel for // race
  for (i = 0; i < n; i++) {
    static int calls;
    calls++;
  }
#pragma omp target teams distribute parallel for // race
  for (i = 0; i < n; i++)
    sum += i;
}

void progressions(int n, double *a) {
  int k = 0;
#pragma omp parallel for linear(k : 2) // race-free
  for (int i = 0; i < n; i++) {
    a[k] = a[k + 1];
    k += 2;
  }
  k = 0;
#pragma omp parallel for linear(k : 2) // race
  for (int i = 0; i < n; i++) {
    k += 2;
    a[k] = a[k - 2];
  }
  k = 0;
#pragma omp parallel for firstprivate(k) // unknown
  for (int i = 0; i < n; i++)
    a[k++] = 0;
}

void team_sizes(int n, double *a) {
#pragma omp parallel for if (n < 2) // race-free
  for (int i = 0; i < n; i++)
    a[0] = i;
#pragma omp parallel for if (n < 3) // race
  for (int i = 0; i < n; i++)
    a[0] = i;
#pragma omp parallel for num_threads(1) // race-free
  for (int i = 0; i < n; i++)
    a[0] = i;
#pragma omp parallel for schedule(dynamic, 4) // race-free
  for (int i = 0; i < n; i++)
    a[i / 4] += i;
#pragma omp parallel for schedule(dynamic, 4) // race
  for (int i = 0; i < n; i++)
    a[i / 8] += i;
#pragma omp parallel for schedule(static, 1) num_threads(2) // race-free
  for (int i = 0; i < n; i++)
    a[i + 2] = a[i];
#pragma omp parallel for schedule(static) num_threads(2) // unknown
  for (int i = 0; i < 100; i++)
    if (i < 2)
      a[0] = i;
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    a[omp_get_thread_num()] += i;
}

void exclusion(int n, int *a, const int *index, omp_lock_t *locks) {
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
#pragma omp atomic
    a[index[i]]++;
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
#pragma omp atomic
    a[i] += a[0];
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
#pragma omp critical
    a[0] += a[i];
#pragma omp parallel for // race
  for (int i = 0; i < n; i++) {
#pragma omp critical(one)
    a[0]++;
#pragma omp critical(other)
    a[0]--;
  }
#pragma omp critical
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    a[0]++;
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++) {
    omp_set_lock(&locks[i % 4]);
    a[i % 4]++;
    omp_unset_lock(&locks[i % 4]);
  }
#pragma omp parallel for // race
  for (int i = 0; i < n; i++) {
    omp_set_lock(&locks[i % 4]);
    a[i % 3]++;
    omp_unset_lock(&locks[i % 4]);
  }
}

void turns(int n, int *a) {
#pragma omp parallel for ordered // race-free
  for (int i = 1; i < n; i++) {
    a[i] *= 2;
#pragma omp ordered
    a[i] += a[i - 1];
  }
#pragma omp parallel for ordered // race
  for (int i = 1; i < n; i++) {
#pragma omp ordered
    a[i] += a[i - 1];
    a[i] *= 2;
  }
#pragma omp parallel for ordered(1) // unknown
  for (int i = 1; i < n; i++) {
#pragma omp ordered depend(sink : i - 1)
    a[i] += a[i - 1];
#pragma omp ordered depend(source)
  }
}

void lanes(int n, double *a) {
  double sum = 0;
#pragma omp simd // race
  for (int i = 4; i < n; i++)
    a[i] = a[i - 4];
#pragma omp simd safelen(4) // race-free
  for (int i = 4; i < n; i++)
    a[i] = a[i - 4];
#pragma omp simd safelen(5) // race
  for (int i = 4; i < n; i++)
    a[i] = a[i - 4];
#pragma omp simd // race-free
  for (int i = 0; i < n; i++)
    a[i] = a[i + 1];
#pragma omp simd order(concurrent) // race
  for (int i = 0; i < n; i++)
    a[i] = a[i + 1];
#pragma omp parallel for simd safelen(4) // race
  for (int i = 4; i < n; i++)
    a[i] = a[i - 4];
#pragma omp simd // race
  for (int i = 0; i < n; i++)
    sum += a[i];
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
#pragma omp simd reduction(+ : sum) // race-free
    for (int j = 0; j < n; j++)
      sum += a[j];
}

struct settings {
  int n, shift;
};

void copied_struct(struct settings given, double *a) {
  if (given.shift < given.n)
    return;
#pragma omp parallel for firstprivate(given) // unknown
  for (int i = 0; i < given.n; i++)
    a[i + given.shift] = a[i];
}

void loops_in_any_order(int n, struct settings *a) {
#pragma omp teams loop num_teams(1) // race
  for (int i = 0; i < n; i++)
    a[0].n = i;
#pragma omp loop bind(thread) // race
  for (int i = 0; i < n; i++)
    a[i] = a[i + 1];
#pragma omp parallel loop // race-free
  for (int i = 0; i < n; i++)
    a[i] = (struct settings){i, 0};
}
