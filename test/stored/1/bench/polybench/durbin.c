// Solves the Yule-Walker equations T y = -r, where T is the symmetric Toeplitz matrix with first row (1, r).
// Small correlations keep T diagonally dominant.
//! ranges = { r = [-2e-4, 2e-4] }
//! operations = "2 * n * n"
//! large = { n = 2000 }
//! quick = { n = 1000 }
void durbin(int n, double r[restrict n], double y[restrict n], double previous[restrict n]) {
  double error = 1;
  for (int order = 0; order < n; order++) {
    double residual = r[order];
    for (int i = 0; i < order; i++) {
      residual += y[i] * r[order - 1 - i];
      previous[i] = y[i];
    }
    double reflection = -residual / error;
    for (int i = 0; i < order; i++)
      y[i] += reflection * previous[order - 1 - i];
    y[order] = reflection;
    error *= 1 - reflection * reflection;
  }
}
