// Gaussian elimination without pivots, on row pointers
//! arrays.cells = "n, n"
//! diagonally_dominant = ["cells"]
//! operations = "2 * n * n * n / 3"
//! large = { n = 1400 }
//! quick = { n = 400 }
#include "rows.h"

ROWS(rows_of, double)

void row_elimination(int n, double *cells) {
  double **a = rows_of(cells, n, n);
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      a[i][k] /= a[k][k];
      for (int j = k + 1; j < n; j++)
        a[i][j] -= a[i][k] * a[k][j];
    }
  free(a);
}
