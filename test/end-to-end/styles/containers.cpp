#include "check.h"

#include <algorithm>
#include <cassert>
#include <complex>
#include <stdexcept>
#include <vector>

using Rows = std::vector<std::vector<double>>;

KERNEL void nested(Rows &c, const Rows &a, const Rows &b) {
  for (size_t i = 0; i < c.size(); ++i) // transformed
    for (size_t j = 0; j < c[i].size(); ++j)
      for (size_t k = 0; k < b.size(); ++k)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL void checked_rows(size_t n, size_t m, Rows &to, const Rows &from) {
  for (size_t j = 0; j < m; ++j) // transformed
    for (size_t i = 0; i < n; ++i)
      to.at(i).at(j) += from.at(i).at(0) * j;
}

KERNEL void checked(size_t n, size_t m, std::vector<float> &out, const std::vector<float> &in) {
  for (size_t j = 0; j < m; ++j) // transformed
    for (size_t i = 0; i < n; ++i)
      out.at(i * m + j) += in.at(i + j);
}

KERNEL void checked_data(int n, int m, float *out, const float *in, const int *index, int limit) {
  for (int j = 0; j < m; ++j) // transformed
    for (int i = 0; i < n; ++i) {
      if (index[i] >= limit)
        throw std::out_of_range("index");
      out[i * m + j] += in[index[i] * m + j];
    }
}

struct Asserted {
  int rows, columns;
  double *cells;
  double &operator()(int row, int column) const {
    assert(row >= 0 && row < rows && column >= 0 && column < columns);
    return cells[row * columns + column];
  }
};

KERNEL void asserted(const Asserted &to, const Asserted &from) {
  for (int i = 0; i < from.rows; ++i) // transformed
    for (int j = 0; j < from.columns; ++j)
      to(j, i) = from(i, j);
}

template <class T>
KERNEL void complex_product(int n, int m, int p, std::complex<T> *c, const std::complex<T> *a,
                            const std::complex<T> *b) {
  for (int i = 0; i < n; ++i) // transformed
    for (int j = 0; j < m; ++j)
      for (int k = 0; k < p; ++k)
        c[i * m + j] += a[i * p + k] * std::conj(b[k * m + j]);
}

KERNEL void filled(int n, int m, int p, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; ++i) { // transformed
    std::fill(c + i * m, c + (i + 1) * m, 1.5);
    for (int k = 0; k < p; ++k)
      for (int j = 0; j < m; ++j)
        c[i * m + j] += a[i * p + k] * b[k * m + j];
  }
}

static Rows rows(int n, int m, const double *from) {
  Rows all;
  for (int i = 0; i < n; ++i)
    all.emplace_back(from + i * m, from + (i + 1) * m);
  return all;
}

template <class Work> static void attempt(Work work) {
  try {
    work();
  } catch (const std::out_of_range &) {
    note_number(-1);
  }
}

// Where arrays overlap, rows are ragged too, and the checks fail half way.
static void run(int n, int m, int p) {
  Rows c = rows(n, m, D(0)), a = rows(n, p, D(1)), b = rows(p, m, D(2));
  if (overlapping)
    c[2].pop_back();
  nested(c, a, b);
  attempt([&] { checked_rows(n, m, c, a); });
  for (auto &row : c)
    note(row.data(), row.size() * sizeof(double));
  std::vector<float> out(F(0), F(0) + n * m), in(F(1), F(1) + n + m - 4 * overlapping);
  attempt([&] { checked(n, m, out, in); });
  note(out.data(), out.size() * sizeof(float));
  attempt([&] { checked_data(n, m, F(0), F(1), I(0), overlapping ? 150 : 251); });
  asserted({m, n, D(0)}, {n, m, D(1)});
  complex_product<double>(n, m, p, (std::complex<double> *)D(1), (std::complex<double> *)D(2),
                          (std::complex<double> *)D(3));
  complex_product<float>(n, m, p, (std::complex<float> *)F(1), (std::complex<float> *)F(2),
                         (std::complex<float> *)F(3));
  filled(n, m, p, D(2), D(3), D(0));
}
