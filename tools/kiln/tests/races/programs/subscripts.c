// Each parallel construct ends in the verdict that it must get.

#include <stddef.h>
#include <string.h>

void neighbours(int n, double *a, const double *b) {
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    a[i] += b[i + 1];
#pragma omp parallel for // race
  for (int i = n - 1; i > 0; i--)
    a[i] = a[i - 1];
#pragma omp parallel for // race-free
  for (int i = 1; i < n; i += 2)
    a[i] = a[i - 1] + a[i + 1];
#pragma omp parallel for // race-free
  for (int i = 0; i != n; i++)
    a[i] = a[n + i];
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    a[i / 2] = 0;
}

void constants_of_the_function(double *a) {
  int n = 8, shift = n;
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    a[i + shift] = a[i];
  shift--;
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    a[i + shift] = a[i];
}

void guarded(int n, int shift, double *a) {
  if (shift < n)
    return;
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    a[i + shift] = a[i];
}

void flat(int n, int m, int l, double *a) {
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < l; k++)
        a[(i * m + j) * l + k] += 1;
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= m; j++)
      a[i * m + j] += 1;
#pragma omp parallel for // race-free
  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= m; j++)
      a[i * (m + 2) + j] = a[i * (m + 2) + j + 1];
#pragma omp parallel for // race-free
  for (int cell = 0; cell < n * m; cell++)
    a[cell / m * m + cell % m] = 0;
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] = a[j * n + i];
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++)
      a[i * n + j] = a[j * n + i];
}

void unsigned_sizes(size_t n, unsigned m, double *a) {
#pragma omp parallel for // race-free
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < n; j++)
      a[i * n + j] = 0;
#pragma omp parallel for // race-free
  for (unsigned i = 0; i < m; i++)
    for (unsigned j = m; j > 0; j--)
      a[i * m + j - 1] = 0;
#pragma omp parallel for // race
  for (int i = 0; i < 300; i++)
    a[(unsigned char)i] = 0;
#pragma omp parallel for // race-free
  for (int i = 0; i < 256; i++)
    a[(unsigned char)i] = 0;
#pragma omp parallel for // race
  for (unsigned i = 0; i < 2; i++)
    if (i - 2 > 5)
      a[0] = i;
#pragma omp parallel for // race
  for (unsigned i = 0; i < 8; i++)
    a[(i << 30) >> 28] = 0;
}

void bumped_pointers(int n, double *a) {
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++) {
    double *cell = a + i * n;
    for (int j = 0; j < n; j++)
      *cell++ = 0;
  }
#pragma omp parallel for // race
  for (int i = 0; i < n; i++) {
    double *cell = a + i * n;
    for (int j = 0; j < n; j++)
      *cell++ = 0;
    *cell = 1;
  }
#pragma omp parallel for // race-free
  for (double *cell = a; cell < a + n; cell++)
    *cell = 0;
}

struct point {
  float x, y;
};

void parts(int n, struct point *points, char *bytes) {
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    points[i].x = points[i + 1].y;
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    points[i] = points[i + 1];
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    *(short *)(bytes + i) = 0;
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    memset(bytes + 16 * i, 0, 16);
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    memcpy(bytes + 16 * i, "seventeen letters", 17);
}

static const int shuffle[] = {3, 0, 2, 1}, collision[] = {3, 0, 2, 3};

void tables(int n, const int *index, const int *starts, double *a, double **rows) {
#pragma omp parallel for // race-free
  for (int i = 0; i < 4; i++)
    a[shuffle[i]] = i;
#pragma omp parallel for // race
  for (int i = 0; i < 4; i++)
    a[collision[i]] = i;
#pragma omp parallel for // unknown
  for (int i = 0; i < n; i++)
    a[index[i]] = i;
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    for (int j = starts[i]; j < starts[i + 1]; j++)
      a[i] += rows[0][index[j]];
#pragma omp parallel for // race
  for (int i = 1; i < n; i++)
    rows[i][0] = rows[i - 1][0];
}
