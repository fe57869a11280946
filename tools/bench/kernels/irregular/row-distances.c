// The distances between all pairs of samples, each a row of its own
//! arrays = { samples = "n, features", distances = "n, n" }
//! operations = "3 * n * n * features / 2"
//! large = { n = 2000, features = 128 }
//! quick = { n = 500, features = 64 }
#include <math.h>

#include "rows.h"

ROWS(rows_of, float)

void row_distances(int n, int features, const float *samples, float *distances) {
  float **x = rows_of(samples, n, features), **d = rows_of(distances, n, n);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) {
      float sum = 0;
      for (int f = 0; f < features; f++)
        sum += (x[i][f] - x[j][f]) * (x[i][f] - x[j][f]);
      d[i][j] = sqrtf(sum);
    }
  free(x), free(d);
}
