#include "check.h"

static double row[256], coefficients[256][3];

KERNEL void differences(int n, int filled, int read, double *out, const double *in) {
  for (int i = 0; i < n; i++) { // transformed
    for (int j = 0; j < filled; j++)
      row[j] = in[i * filled + j] * in[i * filled + j];
    for (int j = 1; j < read; j++)
      out[i * read + j] = row[j] - row[j - 1];
  }
}

// No bound has `last`, and each column of the coefficients has writes of its own.
KERNEL void sweeps(int n, int m, int last, double *x, const double *in) {
  for (int i = 0; i < n; i++) { // transformed
    for (int k = 0; k < 3; k++)
      coefficients[0][k] = coefficients[last][k] = 1 + k;
    for (int j = 1; j < m - 1; j++) {
      coefficients[j][0] = in[i * m + j];
      coefficients[j][1] = 4 + in[i * m + j];
      coefficients[j][2] = -in[i * m + j];
    }
    for (int j = 1; j < m; j++) {
      coefficients[j][1] -= coefficients[j][0] * coefficients[j - 1][2] / coefficients[j - 1][1];
      x[i * m + j] -= x[i * m + j - 1] / coefficients[j][1];
    }
  }
}

KERNEL void smooth(int n, int m, double *out, const double *in) {
  double window[3];
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++) {
      for (int k = 0; k < 3; k++)
        window[k] = in[i * m + j + k];
      out[i * m + j] = window[0] / 3 + window[1] * window[2];
    }
}

KERNEL void residual(int n, int m, double *r, const double *v, const double *u) {
  for (int j = 1; j < m; j++) // transformed
    for (int i = 0; i < n; i++)
      r[i * m + j] = v[i * m + j] - u[i * m + j] + u[i * m + j - 1];
}

KERNEL void collide(int n, int m, double *cells, const int *blocked) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++)
      if (blocked[y * m + x] > 40) {
        double balance[9], density = 0;
        for (int k = 0; k < 9; k++)
          density += cells[(y * m + x) * 9 + k];
        for (int k = 0; k < 9; k++)
          balance[k] = density / (k + 2);
        for (int k = 0; k < 9; k++)
          cells[(y * m + x) * 9 + k] += balance[8 - k];
      }
}

struct layers {
  double *state, *hidden;
};

static void apply(int n, int m, double *out, const double *in, const double *weights) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < m; j++)
      sum += weights[i * m + j] * in[j];
    out[i] = sum;
  }
}

// `state` is read before the first nest, and again between the two.
KERNEL void forward(int n, int m, int count, struct layers *layers, const double *weights) {
  for (int layer = 0; layer < count; layer++) {
    note_number(layer);
    apply(n, m, layers->hidden, layers->state, weights);
    apply(m, n, layers->state, layers->hidden, weights);
  }
}

static void run(int n, int m, int p) {
  differences(n, m + p, m, D(0), D(1));
  note(row, sizeof row);
  sweeps(n, m, MAX(m - 1, 0), D(2), D(1));
  note(coefficients, sizeof coefficients);
  smooth(n, m, D(3), D(0));
  residual(n, m, D(0), D(0), D(1));
  collide(n, m, D(0), I(0));
  forward(n, m, p, &(struct layers){D(2), D(3)}, D(1));
}
