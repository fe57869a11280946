// Lennard-Jones forces from a list of neighbours for each atom
//! arrays = { count = "n", near = "n, 80", position = "n + 1000, 3", force = "n, 3" }
//! ranges = { count = [40, 80], near = [1, 1000], position = [0, 4] }
//! operations = "1400 * n"
//! large = { n = 200000 }
//! quick = { n = 20000 }
void neighbours(int n, const int *count, const int *near, const double *position, double *force) {
  for (int i = 0; i < n; i++) {
    double fx = 0, fy = 0, fz = 0;
    for (int k = 0; k < count[i]; k++) {
      int j = i + near[i * 80 + k];
      double dx = position[3 * i] - position[3 * j], dy = position[3 * i + 1] - position[3 * j + 1];
      double dz = position[3 * i + 2] - position[3 * j + 2], square = dx * dx + dy * dy + dz * dz;
      if (square < 9) {
        double inverse = 1 / square, sixth = inverse * inverse * inverse,
               scale = 48 * sixth * (sixth - 0.5) * inverse;
        fx += dx * scale, fy += dy * scale, fz += dz * scale;
      }
    }
    force[3 * i] = fx, force[3 * i + 1] = fy, force[3 * i + 2] = fz;
  }
}
