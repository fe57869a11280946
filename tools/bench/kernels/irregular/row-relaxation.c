// Successive over-relaxation on row pointers
//! arrays.cells = "n, n"
//! operations = "6 * n * n * sweeps"
//! large = { n = 1500, sweeps = 30 }
//! quick = { n = 300, sweeps = 20 }
#include "rows.h"

ROWS(rows_of, double)

void row_relaxation(int n, int sweeps, double *cells) {
  double **grid = rows_of(cells, n, n);
  for (int sweep = 0; sweep < sweeps; sweep++)
    for (int i = 1; i < n - 1; i++) {
      double *above = grid[i - 1], *own = grid[i], *below = grid[i + 1];
      for (int j = 1; j < n - 1; j++)
        own[j] = 0.3 * (above[j] + below[j] + own[j - 1] + own[j + 1]) - 0.2 * own[j];
    }
  free(grid);
}
