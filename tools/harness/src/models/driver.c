// Calls a model for some seconds. Prints a digest of the result's bits, the sum of its magnitudes, the least
// seconds of a call, and the most kilobytes in use. program.rs defines RANK in front of this, and `call`
// behind it.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

// The sizes are followed by the strides.
struct memref {
  void *allocated, *data;
  int64_t offset, sizes[12];
};

static void call(struct memref *result);

// models.py in the benchmark draws the same numbers.
static struct memref draw(uint32_t seed, int rank, const int64_t *sizes, float least, float most,
                          int is_index) {
  struct memref own = {0};
  int64_t cells = 1;
  for (int at = rank - 1; at >= 0; at--)
    own.sizes[at] = sizes[at], own.sizes[rank + at] = cells, cells *= sizes[at];
  own.allocated = own.data = aligned_alloc(64, (cells * (is_index ? 8 : 4) + 63) / 64 * 64);
  for (uint32_t at = 0; at < cells; at++) {
    uint32_t mixed = (at + seed * 7919) * 2654435761u;
    float value = least + (most - least) * ((mixed ^ mixed >> 15) * 2654435761u >> 16) / 65536;
    if (is_index)
      ((int64_t *)own.data)[at] = value;
    else
      ((float *)own.data)[at] = value;
  }
  return own;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int count, char **arguments) {
  struct memref result = {0};
  double best = INFINITY, sum = 0;
  call(NULL);
  double end = now() + (count > 1 ? atof(arguments[1]) : 0);
  do {
    free(result.allocated);
    double start = now();
    call(&result);
    best = fmin(best, now() - start);
  } while (now() < end);

  int64_t cells = 1;
  uint64_t digest = 0;
  for (int at = 0; at < RANK; at++)
    cells *= result.sizes[at];
  for (float *at = (float *)result.data + result.offset; cells-- > 0; at++) {
    uint32_t bits;
    memcpy(&bits, at, sizeof bits);
    digest = (digest ^ bits) * 1099511628211u, sum += fabs(*at);
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%lu %.9g %.9g %ld\n", digest, sum, best, usage.ru_maxrss);
}
