// Starts the teams of new loops, and keeps an account of what they gain. Short ones can lose in two ways that
// no compiler foresees. Where other programs keep the cores busy, a team waits for milliseconds until each of
// its threads has had a turn. And between loops that run alone, it draws their data into other caches.

#include <stdarg.h>
#include <stdint.h>
#include <time.h>

// The program's threads share the account. It does no harm if one undoes another's entry.
#define READ(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define WRITE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELAXED)

typedef void Body(int32_t *thread, int32_t *inTeam, void *shared);

int32_t __kmpc_global_thread_num(void *place);
void __kmpc_push_num_threads(void *place, int32_t thread, int32_t count);
void __kmpc_fork_call(void *place, int32_t count, Body *body, ...);

// In nanoseconds.
enum {
  // Teams may lose this much of what they have gained. Then they pause, and get a little to try again with.
  CREDIT = 10000000,
  TRIAL_CREDIT = 1000000,
  // A pause doubles until the credit has been won back.
  FIRST_PAUSE = 16000000,
  LONGEST_PAUSE = 1024000000,
  // A loop that takes longer has its team during a pause too.
  LONG_LOOP = 10000000,
  // A team is charged a part of the time since the last one, up to about what it takes to refill a cache.
  CHARGED_PART = 8,
  MOST_CHARGE = 250000,
};

// One for all the files of a program.
__attribute__((weak, visibility("hidden"))) struct {
  int64_t lost, lastEnd, pause, pauseEnd;
} __kiln_account;

// How long a loop has taken of late, on one thread.
typedef struct {
  Body *body;
  int64_t longest;
} Record;

typedef struct {
  Body *body;
  void *shared;
  int64_t ownTime, helpersTime, helpers;
} Team;

static int64_t __kiln_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int64_t __kiln_least(int64_t left, int64_t right) { return left < right ? left : right; }

static int64_t __kiln_greatest(int64_t left, int64_t right) { return left > right ? left : right; }

static void __kiln_run_timed(int32_t *thread, int32_t *inTeam, void *shared) {
  Team *team = shared;
  int64_t start = __kiln_now();
  team->body(thread, inTeam, team->shared);
  int64_t time = __kiln_now() - start;
  if (*inTeam == 0) {
    team->ownTime = time;
  } else {
    __atomic_fetch_add(&team->helpersTime, time, __ATOMIC_RELAXED);
    __atomic_fetch_add(&team->helpers, 1, __ATOMIC_RELAXED);
  }
}

static void __kiln_enter_loss(int64_t loss, int64_t now) {
  int64_t lost = READ(__kiln_account.lost) + loss;
  if (lost <= 0) {
    lost = 0;
    WRITE(__kiln_account.pause, 0);
  } else if (lost > CREDIT) {
    int64_t pause = __kiln_least(__kiln_greatest(2 * READ(__kiln_account.pause), FIRST_PAUSE), LONGEST_PAUSE);
    lost = CREDIT - TRIAL_CREDIT;
    WRITE(__kiln_account.pause, pause);
    WRITE(__kiln_account.pauseEnd, now + pause);
  }
  WRITE(__kiln_account.lost, lost);
}

// Stands for `__kmpc_fork_call`, to which MLIR hands one pointer at most.
__attribute__((noinline)) void __kiln_fork(void *place, int32_t count, Body *body, ...) {
  va_list rest;
  va_start(rest, body);
  Team team = {.body = body, .shared = count ? va_arg(rest, void *) : 0};
  va_end(rest);

  static Record records[251];
  Record *record = &records[(uintptr_t)body % (sizeof records / sizeof *records)];
  int64_t start = __kiln_now(), longest = READ(record->body) == body ? READ(record->longest) : 0;
  if (start < READ(__kiln_account.pauseEnd) && longest > 0 && longest < LONG_LOOP)
    __kmpc_push_num_threads(place, __kmpc_global_thread_num(place), 1);
  __kmpc_fork_call(place, 1, __kiln_run_timed, &team);

  // A helper that has taken far longer than the first thread has mostly stood still.
  int64_t alone = team.ownTime + __kiln_least(team.helpersTime, 2 * team.helpers * team.ownTime);
  int64_t end = __kiln_now(), gap = __kiln_greatest(start - READ(__kiln_account.lastEnd), 0);
  if (team.helpers > 0)
    __kiln_enter_loss(end - start - alone + __kiln_least(gap / CHARGED_PART, MOST_CHARGE), end);
  WRITE(__kiln_account.lastEnd, end);
  WRITE(record->body, body);
  WRITE(record->longest, __kiln_greatest(alone, longest - longest / 16));
}
