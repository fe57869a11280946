// Heat in a plate, with two arrays that trade places after each step
//! arrays = { now = "n, n", next = "n, n" }
//! operations = "6 * n * n * steps"
//! large = { n = 2500, steps = 51 }
//! quick = { n = 400, steps = 21 }
void swapped_heat(int n, int steps, double *now, double *next) {
  for (int step = 0; step < steps; step++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        int at = i * n + j;
        next[at] = 0.2 * now[at] + 0.2 * (now[at - n] + now[at + n] + now[at - 1] + now[at + 1]);
      }
    double *old = now;
    now = next, next = old;
  }
}
