#include <stdlib.h>

// Defines a function that gives a table of pointers to the rows of a flat array.
#define ROWS(name, type)                                                                                     \
  __attribute__((noinline)) static type **name(const type *cells, long count, long length) {                 \
    type **table = malloc((count + 1) * sizeof *table);                                                      \
    for (long row = 0; row < count; row++)                                                                   \
      table[row] = (type *)cells + row * length;                                                             \
    return table;                                                                                            \
  }
