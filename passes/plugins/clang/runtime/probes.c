// What an instrumented translation unit has linked into it. `passes/plugins/protocol/src/profile.rs`
// describes the files. A probe only stores a few words; `kiln profile` maps the same file, and does the
// timing by looking at them.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROBE __attribute__((always_inline))
// One for each program or shared library.
#define COMMON __attribute__((weak, visibility("hidden")))

enum { USED, CURRENT, IS_ORIGINAL, THREAD_HEADER };
enum { KEY, LENGTH, BLOCK_HEADER };
enum { CALLS, FAILURES, SIZES = 9 };
// The file is sparse. Threads past the limit are not measured, since each keeps its mapping.
enum { FILE_WORDS = 1 << 20, FILE_BYTES = 8 * FILE_WORDS, MOST_THREADS = 4096 };

extern const char __kiln_profile_unit[];
COMMON _Thread_local uint64_t *__kiln_profile_thread;
COMMON int __kiln_profile_threads;

// What a thread that is not measured writes to. Nothing reads it back but `CURRENT`, which stays within a
// unit's block.
COMMON uint64_t __kiln_profile_nowhere[FILE_WORDS];
static _Thread_local struct {
  uint64_t *thread, block;
} here;

static int open_own(unsigned long long number, const char *suffix, int flags) {
  char path[PATH_MAX];
  const char *folder = getenv("KILN_PROFILE");
  if (!folder || snprintf(path, sizeof path, "%s/%llu.%s", folder, number, suffix) >= (int)sizeof path)
    return -1;
  return open(path, O_RDWR | O_CREAT | O_CLOEXEC | flags, 0600);
}

// Another library, or the program before an `exec`, may have made the file already.
static uint64_t *map_thread(void) {
  int file = open_own(syscall(SYS_gettid), "thread", 0);
  if (file < 0)
    return NULL;
  uint64_t *words = MAP_FAILED;
  if (ftruncate(file, FILE_BYTES) == 0)
    words = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return words == MAP_FAILED ? NULL : words;
}

// The child gets a file of its own at the same address, with the same blocks and no counts.
static void after_fork(void) {
  int saved = errno;
  uint64_t *old = __kiln_profile_thread, *own = old ? map_thread() : NULL;
  if (own && !own[USED]) {
    for (uint64_t block = THREAD_HEADER; block < old[USED] && old[block + LENGTH];
         block += old[block + LENGTH])
      memcpy(own + block, old + block, 8 * BLOCK_HEADER);
    memcpy(own, old, 8 * THREAD_HEADER);
  }
  if (own)
    mremap(own, FILE_BYTES, FILE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, old);
  errno = saved;
}

static uint64_t *own_thread(void) {
  if (__kiln_profile_thread || !getenv("KILN_PROFILE") || __kiln_profile_threads >= MOST_THREADS)
    return __kiln_profile_thread;
  if (__atomic_fetch_add(&__kiln_profile_threads, 1, __ATOMIC_RELAXED) == 0)
    pthread_atfork(NULL, NULL, after_fork);
  uint64_t *thread = map_thread();
  if (thread && !thread[USED])
    thread[USED] = THREAD_HEADER, thread[IS_ORIGINAL] = getenv("KILN_PROFILE_ORIGINAL") != NULL;
  return __kiln_profile_thread = thread;
}

__attribute__((noinline, cold)) static void attach(void) {
  int saved = errno;
  char *rest;
  uint64_t key = strtoull(__kiln_profile_unit, &rest, 10), length = strtoull(rest, NULL, 10),
           *thread = own_thread();
  here.thread = __kiln_profile_nowhere, here.block = THREAD_HEADER;
  if (thread && thread[USED] + length <= FILE_WORDS) {
    int file = open_own(key, "unit", O_EXCL);
    if (file >= 0)
      dprintf(file, "%s", __kiln_profile_unit), close(file);
    here.thread = thread, here.block = thread[USED];
    thread[here.block + KEY] = key, thread[here.block + LENGTH] = length;
    thread[USED] += length;
  }
  errno = saved;
}

// A coroutine may leave a nest on another thread than it has entered it on.
PROBE static inline uint64_t *thread(void) {
  if (__builtin_expect(!here.thread, 0))
    attach();
  return here.thread;
}

PROBE static inline uint64_t *record(void) {
  uint64_t *words = thread();
  return words + (uint32_t)words[CURRENT];
}

// Gives what `leave` takes.
PROBE uint64_t __kiln_profile_enter(uint64_t nest) {
  uint64_t *words = thread(), outer = words[CURRENT], own = here.block + nest;
  words[(uint32_t)own + CALLS]++;
  *(volatile uint64_t *)&words[CURRENT] = own;
  return outer;
}

PROBE void __kiln_profile_leave(uint64_t outer) { *(volatile uint64_t *)&thread()[CURRENT] = outer; }

PROBE uint64_t __kiln_profile_is_original(void) { return thread()[IS_ORIGINAL]; }

PROBE void __kiln_profile_note_size(uint64_t number, uint64_t size) { record()[SIZES + number] = size; }

// The last pair counts all reasons that have found no room.
PROBE void __kiln_profile_note_failure(uint64_t code) {
  uint64_t *pair = record() + FAILURES, *last = pair + (SIZES - FAILURES - 2);
  while (pair < last && pair[0] != code && pair[0] != 0)
    pair += 2;
  pair[0] = pair < last ? code : 0;
  pair[1]++;
}
