// The heat equation by Peaceman and Rachford's alternating directions, with the edges held fixed.
// Each half step is implicit along one axis, and solves its tridiagonal systems by Thomas's algorithm.
//! values = { r = 0.8 }
//! operations = "24 * steps * n * n"
//! large = { n = 1000, steps = 500 }
//! quick = { n = 300, steps = 20 }
void adi(int n, int steps, double r, double u[restrict n][n], double half[restrict n][n],
         double slope[restrict n][n], double offset[restrict n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int x = 1; x < n - 1; x++) {
      slope[x][0] = 0;
      offset[x][0] = u[0][x];
      for (int y = 1; y < n - 1; y++) {
        double known = (1 - 2 * r) * u[y][x] + r * (u[y][x - 1] + u[y][x + 1]);
        double pivot = 1 + 2 * r - r * slope[x][y - 1];
        slope[x][y] = r / pivot;
        offset[x][y] = (known + r * offset[x][y - 1]) / pivot;
      }
      half[0][x] = u[0][x];
      half[n - 1][x] = u[n - 1][x];
      for (int y = n - 2; y > 0; y--)
        half[y][x] = slope[x][y] * half[y + 1][x] + offset[x][y];
    }
    for (int y = 1; y < n - 1; y++) {
      slope[y][0] = 0;
      offset[y][0] = u[y][0];
      for (int x = 1; x < n - 1; x++) {
        double known = (1 - 2 * r) * half[y][x] + r * (half[y - 1][x] + half[y + 1][x]);
        double pivot = 1 + 2 * r - r * slope[y][x - 1];
        slope[y][x] = r / pivot;
        offset[y][x] = (known + r * offset[y][x - 1]) / pivot;
      }
      for (int x = n - 2; x > 0; x--)
        u[y][x] = slope[y][x] * u[y][x + 1] + offset[y][x];
    }
  }
}
