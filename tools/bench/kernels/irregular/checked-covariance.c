// Covariances through an accessor that asserts its bounds
//! arrays = { samples = "count, features", covariance = "features, features" }
//! operations = "2 * count * features * features"
//! large = { count = 1500, features = 500 }
//! quick = { count = 400, features = 150 }
#include <assert.h>

typedef struct {
  int rows, columns;
  double *cells;
} Matrix;

static double *at(Matrix matrix, int row, int column) {
  assert(row >= 0 && row < matrix.rows);
  assert(column >= 0 && column < matrix.columns);
  return &matrix.cells[row * matrix.columns + column];
}

__attribute__((noinline)) void accumulate(Matrix out, Matrix x) {
  for (int a = 0; a < x.columns; a++)
    for (int b = 0; b < x.columns; b++)
      for (int s = 0; s < x.rows; s++)
        *at(out, a, b) += *at(x, s, a) * *at(x, s, b);
}

void checked_covariance(int count, int features, double *samples, double *covariance) {
  accumulate((Matrix){features, features, covariance}, (Matrix){count, features, samples});
}
