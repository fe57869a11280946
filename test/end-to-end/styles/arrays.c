#include "check.h"

KERNEL void fixed(int n, int m, double a[70][70], double b[70][70]) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++)
      a[j][i] += b[j][i] * b[j][0];
}

KERNEL void variable_length(int n, int m, int p, double c[n][m], double a[n][p], double b[p][m]) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL void flat(int n, int m, int p, float *c, const float *a, const float *b) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < m; j++) {
      float sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}

KERNEL void flat_in_three_dimensions(int n, int m, int p, double *out, const double *in) {
  for (int k = 1; k < p - 1; k++) // transformed
    for (int j = 1; j < m - 1; j++)
      for (int i = 1; i < n - 1; i++)
        out[(i * m + j) * p + k] =
            in[((i - 1) * m + j) * p + k] + in[(i * m + j + 1) * p + k] - in[(i * m + j) * p + k - 1];
}

KERNEL void with_a_halo(int n, int m, int p, double *out, const double *in) {
  int row = p + 2, plane = row * (m + 2);
  for (int i = 1; i <= n; i++) // transformed
    for (int j = 1; j <= m; j++)
      for (int k = 1; k <= p; k++) {
        int at = i * plane + j * row + k;
        out[at] = in[at - plane] + in[at + row] + in[at + 1];
      }
}

KERNEL void with_a_pitch(int n, int m, int pitch, int offset, float *a, const float *b) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 0; i < n; i++)
      a[offset + (i + 1) * pitch + (m - 1 - j)] = a[offset + i * pitch + (m - 1 - j)] * 0.5f + b[j];
}

KERNEL void constant_pitch(int n, int m, int *a) {
  for (int j = 0; j < m; j++) // transformed
    for (int i = 1; i < n; i++)
      a[i * 128 + j] ^= a[(i - 1) * 128 + j] + j;
}

KERNEL void interleaved_channels(int n, int m, unsigned char *gray, const unsigned char *rgb) {
  for (int x = 0; x < m; x++) // transformed
    for (int y = 0; y < n; y++)
      gray[y * m + x] =
          (rgb[(y * m + x) * 3] * 77 + rgb[(y * m + x) * 3 + 1] * 150 + rgb[(y * m + x) * 3 + 2] * 29) >> 8;
}

KERNEL void before_the_pointer(int n, int taps, double *y, const double *x, const double *h) {
  for (int i = 0; i < n; i++) // transformed
    for (int k = 0; k < taps; k++)
      y[i] += h[k] * x[i - k];
}

static double grid[80][80], weights[80];
int rows, columns;
double scale = 1.25;
static struct {
  double from[70][70], to[70][70], gain;
} both;

KERNEL void globals(void) {
  for (int j = 0; j < columns; j++) // transformed
    for (int i = 1; i < rows; i++)
      grid[i][j] = scale * weights[j] + grid[0][j] + both.gain;
  for (int j = 0; j < columns; j++)
    for (int i = 0; i < rows; i++)
      both.to[i][j] = both.from[i][j] + both.from[1][j] + grid[i][j];
}

struct body {
  float x, y, force;
  int contacts;
};

KERNEL void array_of_structs(int n, struct body *bodies) {
  for (int i = 0; i < n; i++) // transformed
    for (int j = 0; j < n; j++) {
      float gap = bodies[i].x - bodies[j].x + bodies[i].y - bodies[j].y;
      bodies[i].force += gap * gap;
      bodies[i].contacts += gap < 0.01f;
    }
}

struct image {
  int width, height;
  int *pixels;
};

KERNEL void sizes_in_a_struct(struct image *out, const struct image *in) {
  for (int x = 0; x < in->width; x++) // transformed
    for (int y = 0; y < in->height; y++)
      out->pixels[y * out->width + x] = in->pixels[y * in->width + x] * 3 + x;
}

KERNEL void small_cube(int n, double cube[20][20][20]) {
  for (int k = 0; k < n; k++) // transformed
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++)
        cube[i][j][k] += i - j;
}

static void run(int n, int m, int p) {
  fixed(n, m, (void *)D(0), (void *)D(1));
  if (n && m && p)
    variable_length(n, m, p, (void *)D(0), (void *)D(1), (void *)D(2));
  flat(n, m, p, F(0), F(1), F(2));
  flat_in_three_dimensions(n, m, p, D(2), D(3));
  with_a_halo(n, m, p, D(1), D(3));
  with_a_pitch(n, m, overlapping ? m / 2 : m + 3, 11, F(1), F(2));
  constant_pitch(n, m, I(0));
  interleaved_channels(n, m, B(0), B(1));
  before_the_pointer(n, p, D(0), D(1), D(2));

  rows = n, columns = m, both.gain = p;
  memcpy(weights, D(3), sizeof weights), memcpy(both.from, D(2), sizeof both.from);
  globals();
  note(grid, sizeof grid), note(&both, sizeof both);

  struct body bodies[70];
  memcpy(bodies, F(3), sizeof bodies);
  array_of_structs(m, bodies);
  note(bodies, sizeof bodies);

  struct image out = {m + 1, n, I(1)}, in = {m, n, I(2)};
  sizes_in_a_struct(&out, &in);
  small_cube(MIN(n, 20), (void *)D(0));
}
