// The wave equation in a medium of varying speed. Each step overwrites the one before the last.
//! ranges = { courant_squared = [0.1, 0.4] }
//! operations = "9 * steps * n * n"
//! large = { n = 1500, steps = 300 }
//! quick = { n = 500, steps = 40 }
void wave(int n, int steps, const float courant_squared[n][n], float u[2][n][n]) {
  for (int t = 0; t < steps; t++)
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++) {
        float here = u[t % 2][y][x];
        float around = u[t % 2][y - 1][x] + u[t % 2][y + 1][x] + u[t % 2][y][x - 1] + u[t % 2][y][x + 1];
        u[(t + 1) % 2][y][x] = 2 * here - u[(t + 1) % 2][y][x] + courant_squared[y][x] * (around - 4 * here);
      }
}
