// Reads calls from standard input, makes them, and writes each one's time and arrays to standard output.
// All numbers are 64-bit words; program.rs writes the other side of this exchange.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
  SECONDS_PER_CALL = 60,
  SECONDS_PER_TIMED_CALL = 600,
  GUARD_BYTES = 1 << 20,
  BATCH_NANOSECONDS = 100000
};

// Spreads the words over the kernel's parameters. program.rs appends its definition.
static void call_kernel(uint64_t *words);

struct buffer {
  size_t bytes, mapped;
  char *mapping, *data, *initial;
};

static void require(int condition, const char *what) {
  if (!condition) {
    perror(what);
    exit(2);
  }
}

static uint64_t read_word(void) {
  uint64_t word;
  require(fread(&word, sizeof word, 1, stdin) == 1, "read");
  return word;
}

static uint64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

// The buffer lies between inaccessible pages and touches one of them, so that a stray access faults.
static struct buffer read_buffer(int guard_the_end) {
  struct buffer buffer = {.bytes = read_word()};
  size_t page = sysconf(_SC_PAGESIZE), usable = (buffer.bytes + page - 1) / page * page;
  buffer.mapped = usable + 2 * GUARD_BYTES;
  buffer.mapping = mmap(NULL, buffer.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(buffer.mapping != MAP_FAILED, "mmap");
  require(!usable || mprotect(buffer.mapping + GUARD_BYTES, usable, PROT_READ | PROT_WRITE) == 0, "mprotect");
  buffer.data = buffer.mapping + GUARD_BYTES + (guard_the_end ? usable - buffer.bytes : 0);
  buffer.initial = malloc(buffer.bytes + 1);
  require(buffer.initial && fread(buffer.initial, 1, buffer.bytes, stdin) == buffer.bytes, "read");
  return buffer;
}

static void serve_call(void) {
  uint64_t repeat_for = read_word();
  int guard_the_end = read_word();

  size_t buffer_count = read_word();
  struct buffer buffers[buffer_count + 1];
  for (size_t b = 0; b < buffer_count; b++)
    buffers[b] = read_buffer(guard_the_end);

  size_t word_count = read_word();
  uint64_t words[word_count + 1];
  for (size_t w = 0; w < word_count; w++) {
    uint64_t base = read_word();
    words[w] = read_word() + (base < buffer_count ? (uintptr_t)buffers[base].data : 0);
  }

  alarm(repeat_for ? SECONDS_PER_TIMED_CALL : SECONDS_PER_CALL);
  uint64_t fastest = UINT64_MAX, first_start = nanoseconds();
  do {
    // A short call is timed many times over, less what it takes to read the clock.
    uint64_t total = 0, idle = UINT64_MAX, calls = 0;
    do {
      for (size_t b = 0; b < buffer_count; b++)
        memcpy(buffers[b].data, buffers[b].initial, buffers[b].bytes);
      uint64_t before = nanoseconds(), start = nanoseconds();
      call_kernel(words);
      total += nanoseconds() - start, calls++;
      idle = start - before < idle ? start - before : idle;
    } while (repeat_for && total < BATCH_NANOSECONDS);
    uint64_t each = total / calls > idle ? total / calls - idle : 1;
    fastest = each < fastest ? each : fastest;
  } while (nanoseconds() - first_start < repeat_for);

  fwrite(&fastest, sizeof fastest, 1, stdout);
  for (size_t b = 0; b < buffer_count; b++) {
    fwrite(buffers[b].data, 1, buffers[b].bytes, stdout);
    munmap(buffers[b].mapping, buffers[b].mapped);
    free(buffers[b].initial);
  }
  require(fflush(stdout) == 0, "write");
}

int main(void) {
  for (uint64_t calls = read_word(); calls > 0; calls--)
    serve_call();
}
