// Compressed sparse rows times a dense matrix
//! arrays = { length = "n", start = "n + 1", column = "64 * n", value = "64 * n", b = "2048, m", c = "n, m" }
//! ranges = { length = [0, 64], column = [0, 2048] }
//! operations = "64 * n * m"
//! large = { n = 10000, m = 256 }
//! quick = { n = 2000, m = 64 }
void sparse_product(int n, int m, const int *length, int *start, const int *column, const float *value,
                    const float *b, float *c) {
  start[0] = 0;
  for (int i = 0; i < n; i++)
    start[i + 1] = start[i] + length[i];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      float sum = 0;
      for (int at = start[i]; at < start[i + 1]; at++)
        sum += value[at] * b[column[at] * m + j];
      c[i * m + j] = sum;
    }
}
