// The mean of three neighbours, from u to v and back
//! operations = "6 * steps * n"
//! large = { n = 2000, steps = 500 }
//! quick = { n = 1000, steps = 200 }
void jacobi_1d(int n, int steps, double u[restrict n], double v[restrict n]) {
  const double third = 1.0 / 3;
  for (int t = 0; t < steps; t++) {
    for (int x = 1; x < n - 1; x++)
      v[x] = (u[x - 1] + u[x] + u[x + 1]) * third;
    for (int x = 1; x < n - 1; x++)
      u[x] = (v[x - 1] + v[x] + v[x + 1]) * third;
  }
}
