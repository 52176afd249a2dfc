/* Joining the job, and leaving it. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "transfer.h"

static int rank = 1, size = 1;
static char trouble[400];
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

/* The variables in which launchers say how many processes there are, and which one this is. */
static const struct {
  const char *size, *rank;
  bool starts_mpi;
  bool is_set_for_scripts; /* A batch script, which is one process, has it too. */
} LAUNCHERS[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", true, false},
    {"PMIX_SIZE", "PMIX_RANK", true, false},
    {"PMI_SIZE", "PMI_RANK", true, false},
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", false, false},
    {"SLURM_NTASKS", "SLURM_PROCID", false, true},
    {"WORLD_SIZE", "RANK", false, false},
};
enum { LAUNCHER_COUNT = sizeof LAUNCHERS / sizeof *LAUNCHERS };

static const char *text_in(const char *variable) {
  const char *text = getenv(variable);
  return text != NULL ? text : "";
}

static long number_in(const char *variable) { return strtol(text_in(variable), NULL, 10); }

static bool is_launched(void) {
  bool found = false;
  for (int i = 0; i < LAUNCHER_COUNT; i++) {
    found = found || (LAUNCHERS[i].starts_mpi &&
                      (getenv(LAUNCHERS[i].size) != NULL || getenv(LAUNCHERS[i].rank) != NULL));
  }
  return found;
}

/* Each process would otherwise train alone, and overwrite the others' checkpoints. */
static void expect_to_be_alone(void) {
  for (int i = 0; i < LAUNCHER_COUNT; i++) {
    const bool has_others = number_in(LAUNCHERS[i].size) > 1;
    const bool is_later = number_in(LAUNCHERS[i].rank) > 0;
    if (LAUNCHERS[i].is_set_for_scripts ? has_others && is_later
                                        : has_others || (LAUNCHERS[i].starts_mpi && is_later)) {
      const char *variable = has_others ? LAUNCHERS[i].size : LAUNCHERS[i].rank;
      (void)snprintf(trouble, sizeof trouble,
                     "%s=%.20s says that this is one of several processes, but MPI finds no "
                     "other. Start the job with Open MPI's mpirun, or srun --mpi=pmix. To run "
                     "alone, unset that variable",
                     variable, text_in(variable));
      return;
    }
  }
}

static void start_mpi(void) {
  int support = MPI_THREAD_SINGLE;
  if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &support) != MPI_SUCCESS ||
      support < MPI_THREAD_SERIALIZED) {
    (void)snprintf(trouble, sizeof trouble, "cannot start MPI with support for threads");
    return;
  }
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  rank++;
  member = getpid();
  share_cores();
  if (reductions_prepare() != TH_OK) {
    (void)snprintf(trouble, sizeof trouble, "not enough memory to start");
  }
  on_exit(leave, NULL);
}

/* A program that a rank starts inherits the launcher's variables, but the place that they name is
 * taken. The rank leaves it this note, and it runs alone unless it has a launcher of its own. */
static const char TAKEN[] = "TH_MPI_TAKEN_PLACE";

static void describe_place(char *place, size_t bytes) {
  (void)snprintf(place, bytes, "%s/%s/%s", text_in("PMIX_NAMESPACE"), text_in("PMIX_RANK"),
                 text_in("PMI_RANK"));
}

static void join(void) {
  char place[512];
  describe_place(place, sizeof place);
  if (strcmp(text_in(TAKEN), place) == 0) {
    return;
  }
  /* An mpirun for one process is meant, whatever Slurm has set aside around it. */
  const bool is_meant_alone = number_in("OMPI_COMM_WORLD_SIZE") == 1;
  if (is_launched()) {
    start_mpi();
  }
  if (size == 1 && trouble[0] == 0 && !is_meant_alone) {
    expect_to_be_alone();
  }
  if (member != 0 && trouble[0] == 0) {
    describe_place(place, sizeof place);
    setenv(TAKEN, place, 1);
  }
}

th_status th_mpi_join(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, join);
  return trouble[0] == 0 ? TH_OK : th_fail(TH_UNSUPPORTED, "%s", trouble);
}
