// Each parallel construct ends in the verdict that it must get.

#include <array>
#include <vector>

struct Grid {
  int rows, columns;
  double *cells;

  double &at(int row, int column) { return cells[row * columns + column]; }

  void clear() {
#pragma omp parallel for // race-free
    for (int row = 0; row < rows; row++)
      for (int column = 0; column < columns; column++)
        at(row, column) = 0;
  }

  void smear() {
#pragma omp parallel for // race
    for (int row = 1; row < rows; row++)
      for (int column = 0; column < columns; column++)
        at(row, column) += at(row - 1, column);
  }
};

template <int Shift> void move(std::array<float, 16> &cells) {
#pragma omp parallel for // race
  for (int i = 0; i < 8; i++)
    cells[i] = cells[i + Shift];
}
template void move<8>(std::array<float, 16> &);
template void move<7>(std::array<float, 16> &);

template <class T> void unused(T *cells) {
#pragma omp parallel for // unknown
  for (int i = 0; i < 8; i++)
    cells[0] = i;
}

void vectors(int n, std::vector<double> &a, const std::vector<double> &b, double &sum) {
#pragma omp parallel for // race-free
  for (std::size_t i = 0; i < a.size(); i++)
    a[i] = b[i + 1];
#pragma omp parallel for // race
  for (int i = 0; i < n; i++)
    sum += a[i];
#pragma omp parallel for reduction(+ : sum) // race-free
  for (int i = 0; i < n; i++)
    sum += a[i];
#pragma omp parallel for // unknown
  for (int i = 0; i < n; i++)
    [&] { sum++; }();
}

void growth(int n, std::vector<double> &a) {
#pragma omp parallel for // unknown
  for (int i = 0; i < n; i++)
    a.push_back(i);
}
