// A product of matrices whose rows are reached through pointers
//! arrays = { c = "n, m", a = "n, p", b = "p, m" }
//! operations = "2 * n * m * p"
//! large = { n = 700, m = 800, p = 900 }
//! quick = { n = 200, m = 220, p = 240 }
#include "rows.h"

ROWS(rows_of, double)

void row_product(int n, int m, int p, double *c, const double *a, const double *b) {
  double **to = rows_of(c, n, m), **left = rows_of(a, n, p), **right = rows_of(b, p, m);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++)
        sum += left[i][k] * right[k][j];
      to[i][j] = sum;
    }
  free(to), free(left), free(right);
}
