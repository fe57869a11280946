// What happens on the ways out of a loop, and what the source never gets to since it has left. It prints one
// line a case.

#include <alloca.h>
#include <cstdio>
#include <sys/mman.h>
#include <vector>

#define KERNEL __attribute__((noinline)) void

enum { N = 40, PAGE = 4096 };
static volatile int size = N;
static double a[N * N + N], b[N * N];
static int k[N * N], calls;

struct Grid {
  int n;
  double *cells;
};

KERNEL progress(int i) {
  if (calls++, i < 0)
    throw 1;
}

KERNEL call_at_the_latch(int n, double *to, const double *from) {
  std::vector<int> needs_cleaning_up(n);
  for (int i = 0; i < n; progress(++i))
    for (int j = 0; j < n; j++)
      to[j * n + i] += from[i * n + j];
}

KERNEL switch_at_the_latch(int n, double *to, const int *codes) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n;) {
      int code = codes[i * n + j];
      to[i * n + j++] += code;
      switch (code) {
      case 101:
      case 103:
      case 105:
      case 107:
      case 109:
      case 111:
      case 113:
      case 115:
      case 117:
      case 119:
        throw 1;
      }
    }
}

static double look_up(int n, const double *keys, const double *values, double key) {
  int j = 0;
  for (; j < n; j++)
    if (keys[j] > key)
      return values[j];
  return values[j] * 2;
}

KERNEL counter_past_its_end(int n, double *out, const double *keys, const double *values) {
  for (int i = 0; i < n; i++)
    out[i] = look_up(n, keys, values, 9 + i);
}

KERNEL division_after_a_check(int n, int divisor, double *__restrict to, const int *is_good) {
  for (int i = 0; i < n; i++) {
    if (!is_good[i])
      throw 1;
    for (int j = 0; j < n / divisor; j++)
      to[j * n + i] *= 2;
  }
}

KERNEL field_after_a_check(int n, const Grid *grid, double *__restrict to, const int *is_good) {
  for (int i = 0; i < n; i++) {
    if (!is_good[i])
      throw 1;
    for (int j = 0; j < grid->n; j++)
      to[i * n + j] = grid->cells[j * n + i];
  }
}

KERNEL field_in_a_later_iteration(int n, const Grid *grid, double *__restrict to, const int *is_good) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++)
      to[i * n + j] = grid->cells[j * n + i];
    if (!is_good[i])
      throw 1;
  }
}

KERNEL widths_after_a_check(int n, std::vector<double> *rows, const int *is_good) {
  for (int i = 0; i < n; i++) {
    if (!is_good[i])
      throw 1;
    for (size_t j = 0; j < rows[i].size(); j++)
      rows[i][j] += 1;
  }
}

KERNEL widths_before_a_check(int n, int count, std::vector<double> *rows) {
  for (int i = 0; i < n; i++) {
    for (size_t j = 0; j < rows[i].size(); j++)
      rows[i][j] += 1;
    if (i + 1 >= count)
      throw 1;
  }
}

KERNEL field_of_the_next_struct(int n, const Grid *grids, double *__restrict to, const double *from,
                                const int *index) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < grids[0].n; j++) {
      to[i * n + j] += from[index[j]];
      if (index[i * n + j] > 100)
        to[i * n + j] += from[grids[1].n + j];
    }
}

KERNEL check_of_what_is_stored(int n, int **rows, const int *signs) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      if (signs[i * n + j] < 0)
        throw 1;
      rows[i][j] = -1;
    }
}

KERNEL lasting_alloca(int n, double *out, const double *in) {
  double *row;
  int i = 0;
  do {
    row = (double *)alloca(n * sizeof *row);
    for (int j = 0; j < n; j++)
      row[j] = in[j * n + i], out[j * n + i] += row[j];
  } while (++i < n);
  progress(n);
  for (int j = 0; j < n; j++)
    out[j] = row[j];
}

KERNEL narrow_counter(int n, int m, double *__restrict to, const double *from) {
  for (unsigned char cell = 0; cell < n; cell++)
    for (int t = 0; t < 4; t++)
      to[(cell / m * m + cell % m) * 4 + t] += from[500 + (signed char)cell];
}

template <class T> static T *before_a_gap(int count) {
  char *pages = (char *)mmap(0, 8 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + PAGE, 7 * PAGE, PROT_NONE);
  return (T *)(pages + PAGE) - count;
}

template <class Work> static void run(Work work) {
  for (int at = 0; at < N * N; at++)
    a[at] = at % 7 + 1, b[at] = at % 5 * 0.25, k[at] = 0;
  try {
    work(size);
  } catch (int) {
    printf("thrown, ");
  }
  double hash = calls;
  for (int at = 0; at < N * N + N; at++)
    hash += a[at] * (at + 1);
  printf("%a\n", hash), fflush(stdout);
}

int main() {
  run([](int n) { call_at_the_latch(n, a, b); });
  run([](int n) { k[50] = 105, switch_at_the_latch(n, a, k); });
  run([](int n) { counter_past_its_end(n, a + n, b, a); });
  run([](int n) { division_after_a_check(n, n - N, a, k); });
  run([](int n) { field_after_a_check(n, before_a_gap<Grid>(size - N), a, k); });
  run([](int n) { field_in_a_later_iteration(n, before_a_gap<Grid>(size - N), a, k); });
  run([](int n) { k[0] = 1, widths_after_a_check(n, before_a_gap<std::vector<double>>(1), k); });
  run([](int n) { widths_before_a_check(n, n / 20, before_a_gap<std::vector<double>>(2)); });
  run([](int n) {
    Grid *grid = before_a_gap<Grid>(1);
    grid->n = n, field_of_the_next_struct(n, grid, a, b, k);
  });
  run([](int n) {
    int *signs = before_a_gap<int>(100), *rows[N];
    for (int i = 0; i < N; i++)
      rows[i] = i ? k + i * N : signs + 1;
    check_of_what_is_stored(n, rows, signs);
  });
  run([](int n) { lasting_alloca(n, a, b); });
  run([](int n) { narrow_counter(5 * n, n / 4, a, b); });
}
