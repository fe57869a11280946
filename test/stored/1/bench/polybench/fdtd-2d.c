// Maxwell's equations on Yee's grid, for a transverse electric wave that is driven along one edge
//! values = { courant = 0.6 }
//! operations = "11 * steps * nx * ny"
//! large = { nx = 1000, ny = 1200, steps = 500 }
//! quick = { nx = 400, ny = 500, steps = 50 }
void fdtd_2d(int nx, int ny, int steps, double courant, double source[restrict steps],
             double ex[restrict nx][ny], double ey[restrict nx + 1][ny], double hz[restrict nx][ny]) {
  for (int t = 0; t < steps; t++) {
    for (int y = 0; y < ny; y++)
      ey[0][y] = source[t];
    for (int x = 1; x < nx; x++)
      for (int y = 0; y < ny; y++)
        ey[x][y] += courant * (hz[x - 1][y] - hz[x][y]);
    for (int x = 0; x < nx; x++)
      for (int y = 1; y < ny; y++)
        ex[x][y] += courant * (hz[x][y] - hz[x][y - 1]);
    for (int x = 0; x < nx; x++)
      for (int y = 0; y < ny - 1; y++)
        hz[x][y] += courant * ((ex[x][y + 1] - ex[x][y]) - (ey[x + 1][y] - ey[x][y]));
  }
}
