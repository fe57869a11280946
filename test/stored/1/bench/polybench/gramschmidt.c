// A = Q R by modified Gram-Schmidt. Where n exceeds m, the columns of Q past the first m are rounding noise.
//! diagonally_dominant = ["A"]
//! operations = "2 * m * n * n"
//! large = { m = 1000, n = 1200 }
//! quick = { m = 300, n = 250 }
#include <math.h>

void gramschmidt(int m, int n, double A[restrict m][n], double Q[restrict m][n], double R[restrict n][n]) {
  for (int pivot = 0; pivot < n; pivot++) {
    double squares = 0;
    for (int row = 0; row < m; row++)
      squares += A[row][pivot] * A[row][pivot];
    R[pivot][pivot] = sqrt(squares);
    for (int row = 0; row < m; row++)
      Q[row][pivot] = A[row][pivot] / R[pivot][pivot];
    for (int later = pivot + 1; later < n; later++) {
      double projection = 0;
      for (int row = 0; row < m; row++)
        projection += Q[row][pivot] * A[row][later];
      for (int row = 0; row < m; row++)
        A[row][later] -= projection * Q[row][pivot];
      R[pivot][later] = projection;
    }
  }
}
