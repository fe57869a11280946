// The shortest paths between all pairs, on row pointers
//! arrays.cells = "n, n"
//! ranges.cells = [1, 1000]
//! operations = "2 * n * n * n"
//! large = { n = 1200 }
//! quick = { n = 300 }
#include "rows.h"

ROWS(rows_of, int)

void row_paths(int n, int *cells) {
  int **distance = rows_of(cells, n, n);
  for (int via = 0; via < n; via++)
    for (int from = 0; from < n; from++)
      for (int to = 0; to < n; to++)
        if (distance[from][via] + distance[via][to] < distance[from][to])
          distance[from][to] = distance[from][via] + distance[via][to];
  free(distance);
}
