// The file that holds one call of a region: a `struct recording`, and then the bytes of each span in turn.

#include <stdint.h>
#include <time.h>

enum { MOST_WORDS = 2048, MOST_SPANS = 256 };
enum { READ, SCRATCH, RESULT };

// The memory that a pointer among the words leads to.
struct span {
  uint64_t word, low, high, role;
};

struct recording {
  uint64_t word_count, words[MOST_WORDS];
  uint64_t span_count;
  struct span spans[MOST_SPANS];
};

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}
