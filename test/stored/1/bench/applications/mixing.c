// Implicit vertical mixing in a weather model: one tridiagonal system for each column of air
//! ranges = { diffusivity = [0.1, 1] }
//! operations = "10 * levels * rows * columns"
//! large = { levels = 64, rows = 300, columns = 400 }
//! quick = { levels = 32, rows = 100, columns = 120 }
void mixing(int levels, int rows, int columns, const double diffusivity[levels][rows][columns],
            double heat[levels][rows][columns], double factor[levels]) {
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < columns; x++) {
      double above = 0, carried = 0;
      for (int z = 0; z < levels; z++) {
        double k = diffusivity[z][y][x], pivot = 1 / (1 + 2 * k - k * above);
        factor[z] = above = k * pivot;
        heat[z][y][x] = carried = (heat[z][y][x] + k * carried) * pivot;
      }
      for (int z = levels - 2; z >= 0; z--)
        heat[z][y][x] += factor[z] * heat[z + 1][y][x];
    }
}
