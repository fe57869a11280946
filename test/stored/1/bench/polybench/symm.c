// C = alpha A B + beta C, where A is symmetric and only its lower triangle is stored
//! values = { alpha = 1.3, beta = 0.7 }
//! operations = "2 * m * m * n"
//! large = { m = 1000, n = 1200 }
//! quick = { m = 250, n = 300 }
void symm(int m, int n, double alpha, double beta, double C[restrict m][n], double A[restrict m][m],
          double B[restrict m][n]) {
  for (int row = 0; row < m; row++)
    for (int column = 0; column < n; column++) {
      double sum = A[row][row] * B[row][column];
      // A cell below the diagonal also stands for its mirror image, which belongs to an earlier row.
      for (int earlier = 0; earlier < row; earlier++) {
        sum += A[row][earlier] * B[earlier][column];
        C[earlier][column] += alpha * A[row][earlier] * B[row][column];
      }
      C[row][column] = alpha * sum + beta * C[row][column];
    }
}
