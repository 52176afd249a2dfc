/* Joining the job, and leaving it. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "transfer.h"

static int rank = 1, size = 1;
static const char *trouble;
static pid_t member;

int th_mpi_rank(void) { return rank; }

int th_mpi_size(void) { return size; }

void job_abandon(int status, const char *reason) {
  (void)fprintf(stderr, "torch.distributed: rank %d of %d failed, and ends the job%s%s\n", rank,
                size, reason != NULL ? ": " : "", reason != NULL ? reason : "");
  /* The launcher then ends the others. MPI_Abort would also report a rank, counted from 0. */
  _exit(status);
}

static void leave(int status, void *unused) {
  (void)unused;
  if (getpid() != member) {
    return;
  }
  (void)fflush(NULL);
  const char *failure = status == 0 ? queue_drain() : NULL;
  if (status != 0 || failure != NULL) {
    job_abandon(status != 0 ? status : 1, failure);
  }
  MPI_Finalize();
}

/* Each core is shared out among the ranks on this machine that may use it. */
static void share_cores(void) {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  (void)sched_getaffinity(0, sizeof allowed, &allowed);
  int users[CPU_SETSIZE];
  for (int core = 0; core < CPU_SETSIZE; core++) {
    users[core] = CPU_ISSET(core, &allowed) != 0;
  }
  MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
  MPI_Comm_free(&machine);
  double share = 1e-6;
  for (int core = 0; core < CPU_SETSIZE; core++) {
    share += CPU_ISSET(core, &allowed) ? 1.0 / users[core] : 0;
  }
  if (share < th_thread_count()) {
    (void)th_set_thread_count(share < 1 ? 1 : (int64_t)share);
  }
}

static void join(void) {
  if (getenv("OMPI_COMM_WORLD_SIZE") == NULL && getenv("PMIX_RANK") == NULL &&
      getenv("PMI_RANK") == NULL) {
    return;
  }
  int support = MPI_THREAD_SINGLE;
  if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &support) != MPI_SUCCESS ||
      support < MPI_THREAD_SERIALIZED) {
    trouble = "cannot start MPI with support for threads";
    return;
  }
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  rank++;
  member = getpid();
  share_cores();
  trouble = reductions_prepare() == TH_OK ? NULL : "not enough memory to start";
  on_exit(leave, NULL);
}

th_status th_mpi_join(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, join);
  return trouble == NULL ? TH_OK : th_fail(TH_UNSUPPORTED, "%s", trouble);
}
