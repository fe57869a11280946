#include "check.h"

enum { MOST = 80, PITCH = 300 };

// In no order, and with gaps of several lengths.
#define ROW(start, i) ((start) + (i) * 37 % MOST * PITCH + (i) % 3)

KERNEL void product(int n, int m, int p, double **c, double **a, double **b) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL void relax(int n, int m, int p, double **grid) {
  for (int t = 0; t < p; t++) // transformed
    for (int i = 1; i < n - 1; i++) {
      double *above = grid[i - 1], *own = grid[i], *below = grid[i + 1];
      for (int j = 1; j < m - 1; j++)
        own[j] = 0.25 * (above[j] + below[j] + own[j - 1] + own[j + 1]);
    }
}

KERNEL void planes(int n, int m, float ***out, float ***in) {
  for (int k = 0; k < m; k++) // transformed
    for (int i = 1; i < 4; i++)
      for (int j = 0; j < MIN(n, 15); j++)
        out[i][j][k] = in[i - 1][j][k] + in[i + 1][j][k];
}

// Each row ends where the next one starts.
KERNEL void triangle(int n, double **lower, const double *x) {
  for (int j = 0; j < n; j++) // transformed
    for (int i = j; i < n; i++)
      lower[i][j] += x[i] * x[j];
}

// The rows in between are null.
KERNEL void every_other_row(int n, int m, double **rows) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i += 2)
      rows[i][j] += i - j;
}

KERNEL void invert(int n, int m, unsigned char **out, unsigned char **in) {
  for (int x = 0; x < m; x++) // transformed
    for (int y = 0; y < n; y++)
      out[y][x] = 255 - in[y][x];
}

struct Matrix {
  int rows, columns;
  double **cells;
};

KERNEL void transpose(struct Matrix *to, const struct Matrix *from) {
  for (int i = 0; i < from->rows; i++) // transformed
    for (int j = 0; j < from->columns; j++)
      to->cells[j][i] = from->cells[i][j];
}

KERNEL void lists(int n, double *out, const double *x, int **near, const int *counts) {
  for (int i = 0; i < n; i++) { // transformed
    const int *own = near[i];
    for (int k = 0; k < counts[i] % 8; k++)
      out[i] += x[own[k]] / (2 + x[i]);
  }
}

static void run(int n, int m, int p) {
  double *rows[3][MOST], *lower[MOST], *sparse[MOST] = {0};
  float *lines[2][5][15], **stacks[2][5];
  unsigned char *pixels[2][MOST];
  int *near[MOST];
  for (int i = 0; i < MOST; i++) {
    rows[0][i] = ROW(D(0), i), rows[1][i] = ROW(D(1), i), rows[2][i] = ROW(D(2), i);
    pixels[0][i] = ROW(B(0), i), pixels[1][i] = ROW(B(1), i);
    lower[i] = D(3) + i * (i + 1) / 2;
    sparse[i & ~1] = ROW(D(3), i & ~1);
    near[i] = ROW(I(0), i);
    lines[0][i / 15 % 5][i % 15] = ROW(F(0), i % 75), lines[1][i / 15 % 5][i % 15] = ROW(F(1), i % 75);
    stacks[0][i % 5] = lines[0][i % 5], stacks[1][i % 5] = lines[1][i % 5];
    __asm__ volatile("");
  }
  if (overlapping)
    rows[0][3] = rows[0][1] + 1;
  product(n, m, p, rows[0], rows[1], rows[2]);
  relax(n, m, p, rows[0]);
  planes(n, m, stacks[0], stacks[1]);
  triangle(n, lower, D(0));
  every_other_row(n, m, sparse);
  invert(n, m, pixels[0], pixels[1]);
  transpose(&(struct Matrix){m, n, rows[1]}, &(struct Matrix){n, m, rows[2]});
  lists(n, D(2), D(3), near, I(1));
}
