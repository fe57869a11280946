// Runs the account of teams against a clock and an OpenMP runtime that are made up. For each of some
// programs, it prints how many of 100 loops get their team once it has run for a while.

#include <stdio.h>
#include <time.h>

static long clockReading;
static int readClock(struct timespec *now) {
  *now = (struct timespec){clockReading / 1000000000, clockReading % 1000000000};
  return 0;
}
#define clock_gettime(kind, now) readClock(now)

#include "../../../passes/plugins/clang/runtime/teams.c"

static long work, wait, share;
static int isAlone, teams;

int32_t __kmpc_global_thread_num(void *place) { return 0; }

void __kmpc_push_num_threads(void *place, int32_t thread, int32_t count) { isAlone = count == 1; }

void __kmpc_fork_call(void *place, int32_t count, Body *body, ...) {
  va_list rest;
  va_start(rest, body);
  void *shared = va_arg(rest, void *);
  va_end(rest);
  long start = clockReading, size = isAlone ? 1 : 2;
  share = work / size;
  for (int32_t thread = 0; thread < size; thread++)
    clockReading = start, body(&thread, &thread, shared);
  clockReading += isAlone ? 0 : wait;
  teams += !isAlone;
  isAlone = 0;
}

static void loop(int32_t *thread, int32_t *inTeam, void *shared) { clockReading += share; }

// In microseconds: a loop's work, what its team waits for a core, and the time between two loops.
static void run(const char *name, long ownWork, long ownWait, long gap) {
  work = 1000 * ownWork, wait = 1000 * ownWait;
  for (int round = -100000; round < 100000; round++) {
    teams *= round != 0;
    clockReading += 1000 * gap;
    __kiln_fork(0, 1, loop, &round);
  }
  printf("%s %d\n", name, teams / 1000);
}

int main(void) {
  run("idle", 100, 2, 10);
  run("crowded", 100, 3000, 10);
  run("long", 50000, 30000, 10);
  run("recovered", 100, 2, 10);
  run("sparse", 100, 2, 2000);
  run("rare", 2000, 2, 1000000);
}
