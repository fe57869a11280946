// Multiplies a matrix by its transpose, and prints the trace.

#include <cstdio>
#include <vector>

extern "C" void product(int n, double *c, const double *a, const double *b);

void transpose(int n, std::vector<double> &to, const std::vector<double> &from) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      to[i * n + j] = from[j * n + i];
}

int main() {
  const int n = 200;
  std::vector<double> a(n * n), b(n * n), c(n * n);
  for (int cell = 0; cell < n * n; cell++)
    a[cell] = cell % 4;
  transpose(n, b, a);
  product(n, c.data(), a.data(), b.data());
  double trace = 0;
  for (int i = 0; i < n; i++)
    trace += c[i * n + i];
  std::printf("trace: %.0f\n", trace);
}
