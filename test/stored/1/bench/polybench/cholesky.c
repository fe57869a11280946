// Replaces the lower triangle of a positive definite matrix by its Cholesky factor, row by row
//! diagonally_dominant = ["L"]
//! operations = "n * n * n / 3"
//! large = { n = 2000 }
//! quick = { n = 600 }
#include <math.h>

void cholesky(int n, double L[restrict n][n]) {
  for (int row = 0; row < n; row++) {
    for (int column = 0; column < row; column++) {
      for (int k = 0; k < column; k++)
        L[row][column] -= L[row][k] * L[column][k];
      L[row][column] /= L[column][column];
    }
    double square = L[row][row];
    for (int k = 0; k < row; k++)
      square -= L[row][k] * L[row][k];
    L[row][row] = sqrt(square);
  }
}
