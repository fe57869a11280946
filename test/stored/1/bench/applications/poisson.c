// One Jacobi sweep for Poisson's equation in a box, which leaves the cells of obstacles as they are
//! arrays = { solid = "nz, ny, nx", source = "nz, ny, nx", old = "nz, ny, nx", next = "nz, ny, nx" }
//! ranges = { solid = [0, 2] }
//! operations = "7 * nx * ny * nz"
//! large = { nx = 240, ny = 200, nz = 160 }
//! quick = { nx = 120, ny = 100, nz = 60 }
void poisson(int nx, int ny, int nz, const char *solid, const double *source, const double *old,
             double *next) {
  for (int z = 1; z < nz - 1; z++)
    for (int y = 1; y < ny - 1; y++)
      for (int x = 1; x < nx - 1; x++) {
        int at = (z * ny + y) * nx + x;
        if (!solid[at]) {
          double around =
              old[at - 1] + old[at + 1] + old[at - nx] + old[at + nx] + old[at - nx * ny] + old[at + nx * ny];
          next[at] = (around - source[at]) / 6;
        }
      }
}
