// Newton's method for the density of a gas in each cell, until it has converged
//! arrays = { pressure = "height, width", density = "height, width" }
//! ranges.pressure = [1, 100]
//! large = { height = 1500, width = 2000 }
//! quick = { height = 300, width = 400 }
#include <math.h>

void newton(int height, int width, const double *pressure, double *density) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      double wanted = pressure[y * width + x], rho = wanted, change = 1;
      while (fabs(change) > 1e-10) {
        change = (((0.05 * rho + 0.3) * rho + 1) * rho - wanted) / ((0.15 * rho + 0.6) * rho + 1);
        rho -= change;
      }
      density[y * width + x] = rho;
    }
}
