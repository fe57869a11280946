// Solves L x = b by forward substitution
//! diagonally_dominant = ["L"]
//! operations = "n * n"
//! large = { n = 2000 }
//! quick = { n = 1000 }
void trisolv(int n, double L[restrict n][n], double b[restrict n], double x[restrict n]) {
  for (int row = 0; row < n; row++) {
    double rest = b[row];
    for (int known = 0; known < row; known++)
      rest -= L[row][known] * x[known];
    x[row] = rest / L[row][row];
  }
}
