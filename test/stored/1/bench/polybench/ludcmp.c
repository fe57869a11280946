// Solves A x = b: Doolittle's factorization in place, then L y = b, then U x = y
//! diagonally_dominant = ["A"]
//! operations = "2 * n * n * n / 3"
//! large = { n = 2000 }
//! quick = { n = 600 }
void ludcmp(int n, double A[restrict n][n], double b[restrict n], double y[restrict n],
            double x[restrict n]) {
  for (int row = 0; row < n; row++) {
    for (int column = 0; column < row; column++) {
      double lower = A[row][column];
      for (int k = 0; k < column; k++)
        lower -= A[row][k] * A[k][column];
      A[row][column] = lower / A[column][column];
    }
    for (int column = row; column < n; column++) {
      double upper = A[row][column];
      for (int k = 0; k < row; k++)
        upper -= A[row][k] * A[k][column];
      A[row][column] = upper;
    }
  }
  for (int row = 0; row < n; row++) {
    double rest = b[row];
    for (int known = 0; known < row; known++)
      rest -= A[row][known] * y[known];
    y[row] = rest;
  }
  for (int row = n - 1; row >= 0; row--) {
    double rest = y[row];
    for (int known = row + 1; known < n; known++)
      rest -= A[row][known] * x[known];
    x[row] = rest / A[row][row];
  }
}
