// A product for just those rows that are switched on
//! arrays = { active = "n", a = "n, p", b = "p, m", c = "n, m" }
//! ranges.active = [0, 3]
//! operations = "4 * n * m * p / 3"
//! large = { n = 900, m = 700, p = 600 }
//! quick = { n = 200, m = 200, p = 200 }
void active_rows(int n, int m, int p, const int *active, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++) {
    if (!active[i])
      continue;
    for (int j = 0; j < m; j++) {
      float sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
  }
}
