// Without an argument it lists its cases. With one it runs that case, and prints a hash of all the memory.

#include <assert.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define KERNEL __attribute__((noinline)) void
#define LESS(a, b) ((a) < (b) ? (a) : (b))

enum { N = 40, PAGE = 4096 };
static volatile int size = N;
static double cells[4][N * N], *rows[N];
static int numbers[2][N * N];
static sigjmp_buf after_abort;

KERNEL spread(int n, double **to, const double *from) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      to[i][j] = to[i][j] * 0.5 + from[i * n + j];
}

KERNEL differences(int n, int filled, double *out, double *row, const double *in) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < filled; j++)
      row[j] = in[i * n + j] + 1;
    for (int j = 1; j < n; j++)
      out[i * n + j] = row[j] - row[j - 1];
  }
}

KERNEL halve(int n, int pitch, double *out, const double *in) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      out[i * n + j] = in[i * pitch + j] / 2;
}

KERNEL paint(int n, unsigned char **to) {
  for (int j = 0; j < 8; j++)
    for (int i = 0; i < n; i++)
      to[i][j] |= 8 * (j == 0);
}

KERNEL gather(int n, double *out, const double *in, const int *index) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      out[i * n + j] += in[index[i] * n + j];
}

KERNEL gather_numbers(int n, int *out, const int *in, const int *index) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      out[i * n + j] = in[index[i] * n + j] % n;
}

KERNEL scatter(int n, double *out, const double *in, const int *index) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      out[i * n + index[j]] = out[i * n + index[j]] * 0.5 + in[i * n + j];
}

KERNEL clamped(int n, double *out, const double *in, const int *index) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      out[i * n + j] += in[(index[i] < 0 ? 0 : index[i] > n - 1 ? n - 1 : index[i]) * n + j];
}

KERNEL count_bytes(int n, int *counts, const unsigned char *in) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      counts[in[i * n + j] & 63]++;
}

KERNEL sparse(int n, const int *start, const int *column, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 8; j++)
      for (int at = start[i]; at < start[i + 1]; at++)
        y[i * 8 + j] += x[column[at] * 8 + j];
}

KERNEL checked(int n, int most, double *out, const int *index) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      assert(i + j < most);
      assert(index[i] >= 0);
      out[i * n + j] += index[i];
    }
}

KERNEL tiled(int n, int tile, double *to, const double *from) {
  for (int i0 = 0; i0 < n; i0 += tile)
    for (int j0 = 0; j0 < n; j0 += tile)
      for (int i = i0; i < LESS(i0 + tile, n); i++)
        for (int j = j0; j < LESS(j0 + tile, n); j++)
          to[j * n + i] += from[i * n + j];
}

KERNEL swapped(int n, double *now, double *next) {
  for (int t = 0; t < n; t++) {
    for (int i = 1; i < n * n - 2; i++)
      next[i] = 0.5 * (now[i - 1] + now[i + 1]);
    double *old = now;
    now = next, next = old;
  }
}

KERNEL flip(int n, _Complex double *to, const _Complex double *from) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      to[j * n + i] = from[i * n + j] * from[j];
}

// Room that ends where the program may not read.
static void *before_a_gap(size_t bytes) {
  char *pages = mmap(0, 5 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4 * PAGE, PAGE, PROT_NONE);
  return pages + 4 * PAGE - bytes;
}

static void resume(int signal) { siglongjmp(after_abort, signal); }

static int is_case(const char *name, const char *wanted) {
  return wanted ? !strcmp(name, wanted) : !puts(name);
}
#define CASE(name) if (is_case(name, arguments[1]))

int main(int count, char **arguments) {
  int n = size, *index = numbers[0], *start = numbers[1];
  for (int at = 0; at < N * N; at++) {
    cells[0][at] = at % 7, cells[1][at] = at % 11, cells[2][at] = at % 13;
    index[at] = at * 17 % N, start[at] = at / 2 * 3, rows[at % N] = cells[0] + at % N * N;
    __asm__ volatile("");
  }
  signal(SIGABRT, resume);
  if (!sigsetjmp(after_abort, 1)) {
    CASE("two rows are one") rows[30] = rows[3], spread(n, rows, cells[1]);
    CASE("two rows share a cell") rows[30] += 1, spread(n, rows, cells[1]);
    CASE("a row lies in another array") rows[30] = cells[1] + 5, spread(n, rows, cells[1]);
    CASE("a scratch row is not filled") differences(n, n - 1, cells[0], cells[2], cells[1]);
    CASE("safe: a scratch row is filled") differences(n, n, cells[0], cells[2], cells[1]);
    CASE("safe: the input is the output") halve(n, n, cells[0], cells[0]);
    CASE("the input is the output with other rows") halve(n, n - 1, cells[0], cells[0]);
    CASE("the input lags behind the output") halve(n, n, cells[0] + 1, cells[0]);
    CASE("a row holds its table") {
      static _Alignas(64) unsigned char *table[N], bytes[N][32];
      for (int at = 0; at < N; at++)
        table[at] = bytes[at], (void)size;
      table[0] = (unsigned char *)&table[9];
      paint(n, table);
      memcpy(cells[3], bytes, sizeof bytes);
    }
    CASE("safe: a table ends at a gap")
    spread(n, memcpy(before_a_gap(sizeof rows), rows, sizeof rows), cells[1]);
    CASE("a gather reads what is written") gather(n, cells[0], cells[0], index);
    CASE("one subscript leads into what is written") index[20] = N + 3, gather(n, cells[1], cells[0], index);
    CASE("safe: a subscript is negative") index[20] = -3, gather(n, cells[2], cells[1], index);
    CASE("the subscripts are overwritten") gather_numbers(n, index, start, index + 7);
    CASE("a scatter leaves its row") index[5] = N + 2, scatter(n, cells[0], cells[2], index);
    CASE("a clamp's last row is written") clamped(n, cells[1] - N, cells[0], index);
    CASE("safe: a clamp ends at a neighbour") index[20] = 9 * N, clamped(n, cells[1], cells[0], index);
    CASE("a histogram counts its own bytes") count_bytes(n, index + 9, (unsigned char *)index);
    CASE("safe: a histogram has fewer bins than its mask")
    count_bytes(n, (int *)memset(before_a_gap(4 * N), 0, 4 * N), (unsigned char *)index);
    CASE("sparse rows read their results") sparse(n, start, index, cells[0], cells[0]);
    CASE("safe: empty rows have no columns")
    memset(start, 0, sizeof numbers[1]), sparse(n, start, 0, 0, cells[0]);
    CASE("a check on counters fails") checked(n, 60, cells[0], index);
    CASE("a check on data fails") index[31] = -1, checked(n, 2 * n, cells[0], index);
    CASE("tiles of one array") tiled(n, n / 6, cells[0], cells[0]);
    CASE("swapped arrays overlap") swapped(n, cells[0], cells[0] + 1);
    CASE("complex numbers overlap") flip(n / 2, (void *)cells[0], (void *)(cells[0] + 2));
  }
  uint64_t hash = 0;
  for (size_t at = 0; count > 1 && at < sizeof cells + sizeof numbers; at++)
    hash = hash * 31 +
           (at < sizeof cells ? ((unsigned char *)cells)[at] : ((unsigned char *)numbers)[at - sizeof cells]);
  return count > 1 && printf("%016llx\n", (unsigned long long)hash) < 0;
}
