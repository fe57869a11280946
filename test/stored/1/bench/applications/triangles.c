// The triangles of a graph, from the upper half of its adjacency matrix
//! arrays = { edges = "n, n", count = "1" }
//! ranges = { edges = [0, 2] }
//! operations = "n * n * n / 2"
//! large = { n = 2500 }
//! quick = { n = 500 }
#include <stdint.h>

void triangles(int n, const uint8_t *edges, long *count) {
  long found = 0;
  for (int a = 0; a < n; a++)
    for (int b = a + 1; b < n; b++)
      for (int c = b + 1; c < n; c++)
        found += edges[a * n + b] & edges[b * n + c] & edges[a * n + c];
  *count = found;
}
