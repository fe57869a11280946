// Linked into the user's program. In the folder that KILN_RECORDINGS names, it leaves the inputs of each
// region's largest call in NUMBER, and a line in `times` with the number and the region's nanoseconds.

#include "recording.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_REGIONS = 4096, PAGE = 4096 };
static const double MOST_BYTES = 4e9;

static struct region {
  uint64_t number;
  double bytes, seconds;
} regions[MOST_REGIONS];
static size_t region_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static _Thread_local struct recording call;
static _Thread_local struct region *current;
static _Thread_local double start;

void kiln_record_word(uint64_t word) {
  if (call.word_count++ < MOST_WORDS)
    call.words[call.word_count - 1] = word;
}

void kiln_record_pointer(uint64_t pointer, uint64_t low, uint64_t high, uint64_t role) {
  if (call.span_count++ < MOST_SPANS)
    call.spans[call.span_count - 1] = (struct span){call.word_count, low, high > low ? high : low, role};
  kiln_record_word(pointer);
}

static int create(const char *name, int flags) {
  char path[PAGE];
  snprintf(path, sizeof path, "%s/%s", getenv("KILN_RECORDINGS"), name);
  return open(path, O_WRONLY | O_CREAT | flags, 0600);
}

static void save(uint64_t number) {
  char name[24];
  snprintf(name, sizeof name, "%llu", (unsigned long long)number);
  int file = create(name, O_TRUNC);
  int is_sound = write(file, &call, sizeof call) == sizeof call;
  for (struct span *span = call.spans; span < call.spans + call.span_count; span++)
    for (uint64_t at = span->low; is_sound && at < span->high;) {
      ssize_t count = write(file, (void *)at, span->high - at);
      // The box around a triangle may reach into pages that the program does not have.
      if (count < 0 && errno == EFAULT) {
        static const char zeros[PAGE];
        uint64_t rest = PAGE - at % PAGE < span->high - at ? PAGE - at % PAGE : span->high - at;
        count = write(file, (void *)at, rest);
        count = count < 0 ? write(file, zeros, rest) : count;
      }
      is_sound = count > 0;
      at += count;
    }
  if (!is_sound) {
    perror("kiln tune: cannot record the inputs");
    _exit(1);
  }
  close(file);
}

void kiln_record_enter(uint64_t number) {
  int kept = errno;
  pthread_mutex_lock(&lock);
  current = regions;
  while (current < regions + region_count && current->number != number)
    current++;
  if (current == regions + MOST_REGIONS)
    current = NULL;
  else if (current == regions + region_count)
    regions[region_count++].number = number;
  if (current && call.word_count <= MOST_WORDS && call.span_count <= MOST_SPANS) {
    double bytes = 1;
    for (struct span *span = call.spans; span < call.spans + call.span_count; span++)
      bytes += span->high - span->low;
    // Sizes that grow from call to call are saved only now and then.
    if (bytes > 1.5 * current->bytes && bytes <= MOST_BYTES) {
      current->bytes = bytes;
      save(number);
    }
  }
  pthread_mutex_unlock(&lock);
  call.word_count = call.span_count = 0;
  errno = kept;
  start = now();
}

void kiln_record_leave(void) {
  double seconds = now() - start;
  pthread_mutex_lock(&lock);
  if (current)
    current->seconds += seconds;
  pthread_mutex_unlock(&lock);
}

__attribute__((destructor)) static void report(void) {
  int file = create("times", O_APPEND);
  for (struct region *region = regions; region < regions + region_count; region++)
    dprintf(file, "%llu %.0f\n", (unsigned long long)region->number, region->seconds * 1e9);
}
