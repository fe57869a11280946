// Implicit vertical mixing in the columns that are not land
//! arrays = { wet = "columns", mixing = "levels, columns", factor = "levels, columns", heat = "levels, columns" }
//! ranges = { wet = [0, 4], mixing = [0.1, 1] }
//! operations = "10 * levels * columns"
//! large = { levels = 60, columns = 100000 }
//! quick = { levels = 40, columns = 10000 }
void ocean(int levels, int columns, const int *wet, const double *mixing, double *factor, double *heat) {
  for (int c = 0; c < columns; c++) {
    if (!wet[c])
      continue;
    for (int k = 1; k < levels; k++) {
      double own = mixing[k * columns + c], pivot = 1 / (1 + own * (2 - factor[(k - 1) * columns + c] * 0.5));
      factor[k * columns + c] = own * pivot;
      heat[k * columns + c] = (heat[k * columns + c] + own * heat[(k - 1) * columns + c]) * pivot;
    }
    for (int k = levels - 2; k >= 0; k--)
      heat[k * columns + c] += factor[k * columns + c] * heat[(k + 1) * columns + c];
  }
}
