// Calls one function on made-up data, and writes every cell that it can have changed, as doubles. native.rs
// defines `run` behind this. The program has its own `main` wrapped away.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static FILE *out;
static uint64_t state = 1;

static double draw(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 40) / (double)(1 << 24);
}

// A memref is its two pointers, its offset, its sizes and its strides.
static int64_t lay_out(int64_t *memref, int rank, size_t bytes) {
  int64_t cells = 1;
  for (int at = rank - 1; at >= 0; at--)
    memref[3 + rank + at] = cells, cells *= memref[3 + at];
  memref[0] = memref[1] = (int64_t)aligned_alloc(64, (cells * bytes / 64 + 1) * 64);
  if (!memref[0])
    exit(2);
  return cells;
}

// Rows add up to about 1, so that the numbers of a deep model neither vanish nor overflow. A lone row is
// positive, as a variance must be. Integers are 0 or 1, which most tables have.
#define FILL(type, memref, rank)                                                                             \
  for (int64_t at = 0, cells = lay_out(memref, rank, sizeof(type)); at < cells; at++)                        \
    ((type *)memref[1])[at] = (type)0.5 == 0 ? draw() < 0.5                                                  \
                              : rank < 2     ? 0.5 + draw() / 2                                              \
                                             : (draw() - 0.3) * 5 / memref[3 + rank];

static int64_t place(const int64_t *memref, int rank, int64_t number) {
  int64_t offset = memref[2];
  for (int at = rank - 1; at >= 0; at--) {
    if (memref[3 + at] == 0)
      return -1;
    offset += number % memref[3 + at] * memref[3 + rank + at], number /= memref[3 + at];
  }
  return number == 0 ? offset : -1;
}

#define WRITE(type, memref, rank)                                                                            \
  for (int64_t number = 0, at; (at = place(memref, rank, number)) >= 0; number++)                            \
    fwrite_unlocked(&(double){((type *)(memref)[1])[at]}, sizeof(double), 1, out);

static void run(void);

int __wrap_main(int count, char **arguments) {
  if (count != 2 || !(out = fopen(arguments[1], "wb")))
    return 2;
  run();
  return fclose(out) != 0;
}
