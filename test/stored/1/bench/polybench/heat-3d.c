// The heat equation in a cube, by explicit steps from u to v and back
//! values = { rate = 0.11 }
//! operations = "18 * steps * n * n * n"
//! large = { n = 120, steps = 500 }
//! quick = { n = 64, steps = 20 }
#define DIFFUSED(a)                                                                                          \
  (a[z][y][x] + rate * (a[z - 1][y][x] + a[z + 1][y][x] + a[z][y - 1][x] + a[z][y + 1][x] + a[z][y][x - 1] + \
                        a[z][y][x + 1] - 6 * a[z][y][x]))

void heat_3d(int n, int steps, double rate, double u[restrict n][n][n], double v[restrict n][n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int z = 1; z < n - 1; z++)
      for (int y = 1; y < n - 1; y++)
        for (int x = 1; x < n - 1; x++)
          v[z][y][x] = DIFFUSED(u);
    for (int z = 1; z < n - 1; z++)
      for (int y = 1; y < n - 1; y++)
        for (int x = 1; x < n - 1; x++)
          u[z][y][x] = DIFFUSED(v);
  }
}
