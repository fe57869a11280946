// replay RECORDING ROUNDS SECONDS HOPELESS FIRST.so SECOND.so
//
// Calls two builds of a region in turn, on the recorded inputs, for at least so many rounds and seconds. It
// stops early if the second takes HOPELESS times as long. Each round prints a line: the seconds and the
// digest of the results, twice. PARAMETERS and ARGUMENTS spell out the words.

#include "recording.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096 };
// A short call is timed many times over.
static const double BATCH_SECONDS = 0.002;

typedef void kernel(PARAMETERS);

static struct recording call;
static char *places[MOST_SPANS], *originals[MOST_SPANS];
static uint64_t digest;

static void require(int condition, const char *what) {
  if (!condition) {
    fprintf(stderr, "%s\n", what);
    exit(2);
  }
}

void kiln_replay_result(uint64_t word) {
  digest = (digest ^ word) * 0x9e3779b97f4a7c15;
  digest ^= digest >> 32;
}

static int by_address(const void *left, const void *right) {
  uint64_t one = ((const struct span *)left)->low, other = ((const struct span *)right)->low;
  return (one > other) - (one < other);
}

// Spans that overlapped do so again, and each keeps its place within a page.
static void load(const char *path) {
  FILE *file = fopen(path, "rb");
  require(file && fread(&call, sizeof call, 1, file) == 1, "the recording cannot be read");
  static struct span sorted[MOST_SPANS];
  memcpy(sorted, call.spans, sizeof sorted);
  qsort(sorted, call.span_count, sizeof *sorted, by_address);
  for (size_t next = 0; next < call.span_count;) {
    uint64_t low = sorted[next].low / PAGE * PAGE, high = sorted[next].high;
    while (next < call.span_count && sorted[next].low <= high + PAGE) {
      high = sorted[next].high > high ? sorted[next].high : high;
      next++;
    }
    char *block = aligned_alloc(PAGE, ((high - low) / PAGE + 1) * PAGE);
    require(block != NULL, "there is no memory for the inputs");
    for (size_t index = 0; index < call.span_count; index++) {
      struct span span = call.spans[index];
      if (!places[index] && span.low <= high) {
        places[index] = block + (span.low - low);
        call.words[span.word] += (uint64_t)block - low;
      }
    }
  }
  for (size_t index = 0; index < call.span_count; index++) {
    size_t bytes = call.spans[index].high - call.spans[index].low;
    require(fread(places[index], 1, bytes, file) == bytes, "the recording is cut short");
    if (call.spans[index].role != READ) {
      originals[index] = malloc(bytes + 1);
      require(originals[index] != NULL, "there is no memory for the inputs");
      memcpy(originals[index], places[index], bytes);
    }
  }
}

static double run(kernel *function) {
  uint64_t *words = call.words;
  double total = 0, calls = 0;
  for (double first = now(); now() - first < BATCH_SECONDS || !calls; calls++) {
    for (size_t index = 0; index < call.span_count; index++)
      if (originals[index])
        memcpy(places[index], originals[index], call.spans[index].high - call.spans[index].low);
    digest = 0;
    double start = now();
    function(ARGUMENTS);
    total += now() - start;
  }
  for (size_t index = 0; index < call.span_count; index++) {
    size_t bytes = call.spans[index].role == RESULT ? call.spans[index].high - call.spans[index].low : 0;
    for (size_t at = 0; at < bytes; at += sizeof digest) {
      uint64_t word = 0;
      if (bytes - at >= sizeof word)
        memcpy(&word, places[index] + at, sizeof word);
      else
        memcpy(&word, places[index] + at, bytes - at);
      kiln_replay_result(word);
    }
  }
  return total / calls;
}

int main(int count, char **arguments) {
  require(count == 7, "the arguments are wrong");
  load(arguments[1]);
  kernel *functions[2];
  for (int side = 0; side < 2; side++) {
    void *library = dlopen(arguments[5 + side], RTLD_NOW);
    require(library != NULL, dlerror());
    functions[side] = (kernel *)dlsym(library, KERNEL);
  }
  double end = now() + atof(arguments[3]), hopeless = atof(arguments[4]), least[2] = {1e9, 1e9};
  for (int round = 0; round < atoi(arguments[2]) || now() < end; round++) {
    double seconds[2];
    uint64_t digests[2];
    // Whatever comes of running first falls on each side in turn.
    for (int turn = 0; turn < 2; turn++) {
      int side = (round + turn) % 2;
      seconds[side] = run(functions[side]);
      digests[side] = digest;
      least[side] = seconds[side] < least[side] ? seconds[side] : least[side];
    }
    printf("%.9f %llx %.9f %llx\n", seconds[0], (unsigned long long)digests[0], seconds[1],
           (unsigned long long)digests[1]);
    if (least[1] > hopeless * least[0] + BATCH_SECONDS * (round == 0))
      break;
  }
}
