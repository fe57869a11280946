// Each program here defines `run`, which is called at several sizes and prints a hash of all that it
// computes. Without an argument the sizes are ordinary, and the optimized loops must run. With one they are
// degenerate, and arrays overlap.
//
// A loop whose line says `// transformed` must be; one that says `// left: TEXT` must be reported with that
// text.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { CELLS = 1 << 17, ARRAYS = 4 };
static double doubles[ARRAYS][CELLS];
static float floats[ARRAYS][CELLS];
static int ints[ARRAYS][CELLS];
static unsigned char bytes[ARRAYS][CELLS];
static int overlapping;
static uint64_t hash;

// The array of this number, with room before it.
#define CELLS_OF(all, number) (overlapping ? all[0] + 4096 + 3 * (number) : all[number] + 4096)
#define D(number) CELLS_OF(doubles, number)
#define F(number) CELLS_OF(floats, number)
#define I(number) CELLS_OF(ints, number)
#define B(number) CELLS_OF(bytes, number)

KERNEL static void note(const void *start, size_t size) {
  for (size_t at = 0; at + 4 <= size; at += 4) {
    uint32_t word;
    memcpy(&word, (const char *)start + at, 4);
    hash = (hash ^ word) * 0x100000001b3;
  }
}

KERNEL static void note_number(double number) { note(&number, sizeof number); }

KERNEL static void refill(void) {
  uint32_t state = 1;
  for (int at = 0; at < ARRAYS * CELLS; at++) {
    state = state * 1664525u + 1013904223u;
    floats[at / CELLS][at % CELLS] = doubles[at / CELLS][at % CELLS] = ((int)(state >> 12) - 500000) / 7e6;
    bytes[at / CELLS][at % CELLS] = ints[at / CELLS][at % CELLS] = (state >> 20) % 251;
  }
}

KERNEL static void run(int n, int m, int p);

int main(int count, char **arguments) {
  static const int ordinary[][3] = {{37, 41, 9}, {16, 8, 33}, {7, 66, 5}};
  static const int degenerate[][3] = {{0, 5, 5}, {5, 0, 5}, {5, 5, 0}, {1, 1, 1},
                                      {2, 3, 1}, {9, 7, 3}, {4, 19, 2}};
  (void)arguments;
  for (int round = 0; round < (count > 1 ? 7 : 3); round++) {
    const int *sizes = count > 1 ? degenerate[round] : ordinary[round];
    overlapping = round >= 5;
    refill();
    run(sizes[0], sizes[1], sizes[2]);
    note(doubles, sizeof doubles), note(floats, sizeof floats), note(ints, sizeof ints),
        note(bytes, sizeof bytes);
    printf("%d %d %d: %016llx\n", sizes[0], sizes[1], sizes[2], (unsigned long long)hash);
  }
  return 0;
}
