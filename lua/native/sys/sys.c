#include "sys.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { SECOND = 1000000000, ECHO_NANOSECONDS = SECOND / 20, LONGEST_SLEEP = SECOND };

void th_sys_sleep(double seconds) {
  if (seconds > 0) {
    const time_t whole = seconds < LONGEST_SLEEP ? (time_t)seconds : LONGEST_SLEEP;
    const double fraction = seconds < LONGEST_SLEEP ? seconds - (double)whole : 0;
    nanosleep(&(struct timespec){whole, (long)(fraction * SECOND)}, NULL);
  }
}

static atomic_bool is_asked;
static atomic_llong asked_at;
static atomic_int asked_by;

/* Programs such as `timeout` signal a process and then its whole group, which is one request. */
static bool is_echo(pid_t sender, long long now) {
  return sender != 0 && sender != getpid() && sender == asked_by &&
         now - asked_at < ECHO_NANOSECONDS;
}

static void on_signal(int number, siginfo_t *facts, void *context) {
  (void)context;
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  const long long now = (long long)time.tv_sec * SECOND + time.tv_nsec;
  if (!is_asked) {
    asked_at = now;
    asked_by = facts->si_pid;
    is_asked = true;
  } else if (!is_echo(facts->si_pid, now)) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
  }
}

bool th_sys_interrupted(void) {
  /* The prompt takes SIGINT back for each entry, which then starts with no request. */
  struct sigaction action;
  if (sigaction(SIGINT, NULL, &action) == 0 && action.sa_sigaction != on_signal) {
    is_asked = false;
    action = (struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
  }
  return is_asked;
}
