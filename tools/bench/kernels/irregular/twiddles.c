// Fourier transforms of many signals, with their roots of unity from a table
//! arrays = { signal = "count, n, 2", root = "n, 2", spectrum = "count, n, 2" }
//! operations = "8 * count * n * n"
//! large = { count = 400, n = 400 }
//! quick = { count = 60, n = 120 }
#include <complex.h>

void twiddles(int count, int n, const double *signal, const double *root, double *spectrum) {
  const double complex *x = (const double complex *)signal, *w = (const double complex *)root;
  double complex *y = (double complex *)spectrum;
  for (int s = 0; s < count; s++)
    for (int k = 0; k < n; k++) {
      double complex sum = 0;
      for (int t = 0; t < n; t++)
        sum += x[s * n + t] * w[k * t % n];
      y[s * n + k] = sum;
    }
}
