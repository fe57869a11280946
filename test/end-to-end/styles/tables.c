#include "check.h"

static const int across[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static int down[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};

// Were the offsets data, these writes would have to stay in order.
KERNEL void stream(int n, int m, const double *from, double *to) {
  for (int y = 1; y < n - 1; y++) // transformed
    for (int x = 1; x < m - 1; x++)
      for (int q = 0; q < 9; q++)
        to[((y + down[q]) * m + x + across[q]) * 9 + q] = from[(y * m + x) * 9 + q];
}

KERNEL void life(int n, int m, const unsigned char *old, unsigned char *next) {
  const int steps[8][2] = {{-1, -1}, {-1, 0}, {-1, 1}, {0, -1}, {0, 1}, {1, -1}, {1, 0}, {1, 1}};
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++) {
      int alive = 0;
      for (int k = 0; k < 8; k++)
        alive += old[(y + steps[k][0] + n) % n * m + (x + steps[k][1] + m) % m] & 1;
      next[y * m + x] = alive == 3;
    }
}

// Its own tests keep the subscripts within the image.
KERNEL void warp(int n, int m, float *out, const float *in, const float *shift) {
  for (int y = 0; y < n; y++) // transformed
    for (int x = 0; x < m; x++) {
      int row = y + (int)(shift[y * m + x] * 90), column = x - (int)(shift[y * m + x] * 200);
      column = column < 0 ? 0 : column >= m ? m - 1 : column;
      out[y * m + x] = row >= 0 && row < n ? in[row * m + column] : 0;
    }
}

static void run(int n, int m, int p) {
  stream(n, m, D(0), D(1));
  life(n, m, B(0), B(1));
  warp(n, m, F(0), F(1), F(2));
  (void)p;
}
