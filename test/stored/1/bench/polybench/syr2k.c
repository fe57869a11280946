// The lower triangle of C = alpha (A B' + B A') + beta C, where ' transposes
//! values = { alpha = 1.3, beta = 0.7 }
//! operations = "5 * n * n * m / 2"
//! large = { m = 1000, n = 1200 }
//! quick = { m = 250, n = 300 }
void syr2k(int m, int n, double alpha, double beta, double C[restrict n][n], double A[restrict n][m],
           double B[restrict n][m]) {
  for (int row = 0; row < n; row++)
    for (int column = 0; column <= row; column++) {
      C[row][column] *= beta;
      for (int k = 0; k < m; k++)
        C[row][column] += alpha * (A[row][k] * B[column][k] + B[row][k] * A[column][k]);
    }
}
