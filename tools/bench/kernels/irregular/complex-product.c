// A product of matrices of C's complex numbers
//! arrays = { c = "n, n, 2", a = "n, n, 2", b = "n, n, 2" }
//! operations = "8 * n * n * n"
//! large = { n = 500 }
//! quick = { n = 150 }
#include <complex.h>

void complex_product(int n, double *c, const double *a, const double *b) {
  double complex *to = (double complex *)c;
  const double complex *left = (const double complex *)a, *right = (const double complex *)b;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double complex sum = 0;
      for (int k = 0; k < n; k++)
        sum += left[i * n + k] * right[k * n + j];
      to[i * n + j] = sum;
    }
}
