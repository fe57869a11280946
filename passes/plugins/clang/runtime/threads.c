// How many threads new loops ask for. Each rank of an MPI job would otherwise start one for every core.

#define _GNU_SOURCE
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

int omp_get_max_threads(void);

// Open MPI, MPICH and Intel MPI, MVAPICH, Cray's PALS, and Slurm.
static const char ranksOnThisNode[][32] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                           "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE",
                                           "SLURM_STEP_TASKS_PER_NODE"};

__attribute__((cold, noinline)) static int __kiln_share_of_cores(void) {
  for (size_t at = 0; at < sizeof ranksOnThisNode / sizeof *ranksOnThisNode; at++) {
    const char *text = getenv(ranksOnThisNode[at]);
    int ranks = text ? atoi(text) : 0;
    if (ranks < 1 || getenv("OMP_NUM_THREADS"))
      continue;
    // A rank may be bound to some of the job's cores. Its launcher has them all.
    cpu_set_t cores;
    int count = sched_getaffinity(getppid(), sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return count > ranks ? count / ranks : 1;
  }
  return INT_MAX;
}

__attribute__((noinline)) int __kiln_max_threads(void) {
  static int known;
  int share = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (share == 0)
    __atomic_store_n(&known, share = __kiln_share_of_cores(), __ATOMIC_RELAXED);
  int most = omp_get_max_threads();
  return most < share ? most : share;
}
