#include "check.h"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

template <class T> class Matrix {
public:
  Matrix(size_t rows, size_t columns, const T *from)
      : rows_(rows), columns_(columns), data_(from, from + rows * columns) {}
  T &operator()(size_t row, size_t column) { return data_[row * columns_ + column]; }
  const T &operator()(size_t row, size_t column) const { return data_[row * columns_ + column]; }
  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  void note() const { ::note(data_.data(), data_.size() * sizeof(T)); }

  KERNEL Matrix times(const Matrix &other, const T *start) const {
    Matrix product(rows(), other.columns(), start);
    for (size_t i = 0; i < rows(); ++i) // transformed
      for (size_t j = 0; j < other.columns(); ++j)
        for (size_t k = 0; k < columns(); ++k)
          product(i, j) += (*this)(i, k) * other(k, j);
    return product;
  }

private:
  size_t rows_, columns_;
  std::vector<T> data_;
};

KERNEL void shortest_paths(Matrix<int> &out, const Matrix<int> &a, const Matrix<int> &b) {
  for (size_t i = 0; i < out.rows(); ++i) // transformed
    for (size_t j = 0; j < out.columns(); ++j)
      for (size_t k = 0; k < a.columns(); ++k)
        out(i, j) = std::min(out(i, j), a(i, k) + b(k, j));
}

using Grid = std::array<std::array<float, 70>, 40>;

KERNEL void nested_arrays(Grid &out, const Grid &left, const Grid &right) {
  for (size_t j = 0; j < out[0].size(); ++j) // transformed
    for (size_t i = 0; i < out.size(); ++i)
      out[i][j] = std::max(left[i][j], right[i][j]);
}

KERNEL void spans(std::span<double> out, std::span<const double> signal, std::span<const double> taps) {
  for (size_t i = 0; i < out.size(); ++i) { // transformed
    double sum = 0;
    for (size_t k = 0; k < taps.size(); ++k)
      sum += signal[i + k] * taps[k];
    out[i] = sum;
  }
}

KERNEL void ranges(std::vector<double> &potentials, const std::vector<double> &charges) {
  for (double &potential : potentials) // transformed
    for (double charge : charges)
      potential = potential * 0.5 + charge;
}

KERNEL void lambda(int n, int m, std::vector<float> &a, const std::vector<float> &b) {
  auto at = [&](int i, int j) { return i * m + j; };
  for (int j = 0; j < m; ++j) // transformed
    for (int i = 0; i < std::min(n, m + j); ++i)
      a[at(i, j)] += b[at(i, j)];
}

static void run(int n, int m, int p) {
  Matrix<double>(n, p, D(0)).times(Matrix<double>(p, m, D(1)), D(2)).note();
  Matrix<int> out(n, m, I(0)), square(n, n, I(3));
  shortest_paths(out, Matrix<int>(n, p, I(1)), Matrix<int>(p, m, I(2)));
  if (overlapping)
    shortest_paths(square, square, square);
  out.note(), square.note();

  static Grid grids[3];
  memcpy(grids, F(0), sizeof grids);
  nested_arrays(grids[0], grids[1], grids[overlapping ? 0 : 2]);
  note(grids, sizeof grids);

  spans({D(0), size_t(m)}, {D(1), size_t(m + p)}, {D(2), size_t(p)});
  std::vector<double> potentials(D(1), D(1) + m), charges(D(2), D(2) + n);
  ranges(potentials, overlapping ? potentials : charges);
  note(potentials.data(), m * sizeof(double));
  std::vector<float> a(F(1), F(1) + n * m), b(F(2), F(2) + n * m);
  lambda(n, m, a, b);
  note(a.data(), n * m * sizeof(float));
}
