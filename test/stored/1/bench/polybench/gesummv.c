// y = alpha A x + beta B x
//! values = { alpha = 1.3, beta = 0.7 }
//! operations = "4 * n * n"
//! large = { n = 1300 }
//! quick = { n = 700 }
void gesummv(int n, double alpha, double beta, double A[restrict n][n], double B[restrict n][n],
             double x[restrict n], double y[restrict n]) {
  for (int row = 0; row < n; row++) {
    double ax = 0, bx = 0;
    for (int column = 0; column < n; column++) {
      ax += A[row][column] * x[column];
      bx += B[row][column] * x[column];
    }
    y[row] = alpha * ax + beta * bx;
  }
}
