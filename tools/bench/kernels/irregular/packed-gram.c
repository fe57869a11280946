// The lower half of a Gram matrix, stored row after row
//! arrays = { points = "n, features", gram = "n * n / 2 + n" }
//! operations = "n * n * features"
//! large = { n = 2500, features = 96 }
//! quick = { n = 500, features = 48 }
void packed_gram(int n, int features, const double *points, double *gram) {
  for (int a = 0; a < n; a++)
    for (int b = 0; b <= a; b++) {
      double sum = 0;
      for (int f = 0; f < features; f++)
        sum += points[a * features + f] * points[b * features + f];
      gram[a * (a + 1) / 2 + b] = sum;
    }
}
