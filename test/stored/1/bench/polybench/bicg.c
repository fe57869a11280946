// The two products of a biconjugate gradient step: q = A p, and s = r A
//! operations = "4 * m * n"
//! large = { m = 1900, n = 2100 }
//! quick = { m = 900, n = 1100 }
void bicg(int m, int n, double A[restrict n][m], double p[restrict m], double r[restrict n],
          double q[restrict n], double s[restrict m]) {
  for (int column = 0; column < m; column++)
    s[column] = 0;
  for (int row = 0; row < n; row++) {
    q[row] = 0;
    for (int column = 0; column < m; column++) {
      q[row] += A[row][column] * p[column];
      s[column] += r[row] * A[row][column];
    }
  }
}
