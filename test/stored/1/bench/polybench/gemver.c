// A rank-2 update of A, then x += beta y A + z, then w += alpha A x
//! values = { alpha = 1.3, beta = 0.7 }
//! operations = "8 * n * n"
//! large = { n = 2000 }
//! quick = { n = 1000 }
void gemver(int n, double alpha, double beta, double A[restrict n][n], double u[restrict 2][n],
            double v[restrict 2][n], double w[restrict n], double x[restrict n], double y[restrict n],
            double z[restrict n]) {
  for (int row = 0; row < n; row++)
    for (int column = 0; column < n; column++)
      A[row][column] += u[0][row] * v[0][column] + u[1][row] * v[1][column];
  for (int column = 0; column < n; column++) {
    for (int row = 0; row < n; row++)
      x[column] += beta * y[row] * A[row][column];
    x[column] += z[column];
  }
  for (int row = 0; row < n; row++)
    for (int column = 0; column < n; column++)
      w[row] += alpha * A[row][column] * x[column];
}
