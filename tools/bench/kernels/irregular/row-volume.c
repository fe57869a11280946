// Diffusion in a volume that is a table of tables of rows
//! arrays = { first = "n, n, n", second = "n, n, n" }
//! operations = "16 * n * n * n * steps"
//! large = { n = 200, steps = 10 }
//! quick = { n = 60, steps = 5 }
#include "rows.h"

ROWS(rows_of, double)
ROWS(planes_of, double *)

static void diffuse(int n, double ***to, double ***from) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      for (int k = 1; k < n - 1; k++)
        to[i][j][k] = 0.4 * from[i][j][k] + 0.1 * (from[i - 1][j][k] + from[i + 1][j][k] + from[i][j - 1][k] +
                                                   from[i][j + 1][k] + from[i][j][k - 1] + from[i][j][k + 1]);
}

void row_volume(int n, int steps, double *first, double *second) {
  double **rows[] = {rows_of(first, n * n, n), rows_of(second, n * n, n)};
  double ***a = planes_of((void *)rows[0], n, n), ***b = planes_of((void *)rows[1], n, n);
  for (int step = 0; step < steps; step++)
    diffuse(n, b, a), diffuse(n, a, b);
  free(a), free(b), free(rows[0]), free(rows[1]);
}
