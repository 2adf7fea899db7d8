// What the Go runtime hides or changes, and a command must not notice.
//
// Before any Go code runs, the runtime replaces ignored signals with its handlers, unblocks signals, and opens closed
// standard streams. It cannot catch SIGPROF or SIGRTMIN, and does not tell its own signals from other processes'.
#define _GNU_SOURCE
#include "native_linux.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

// What this process started with.
static struct {
  sigset_t ignored;
  sigset_t blocked;
  struct rlimit open_files;
  bool closed[STDERR_FILENO + 1];
} inherited;

static int queue = -1;
static int32_t caught_kind;
static struct sigaction runtime_actions[NSIG];

static void change_mask(int how, int number) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, number);
  pthread_sigmask(how, &one, NULL);
}

static void remember_inherited(void) {
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN) sigaddset(&inherited.ignored, number);
  }
  pthread_sigmask(SIG_BLOCK, NULL, &inherited.blocked);
  getrlimit(RLIMIT_NOFILE, &inherited.open_files);
  for (int fd = 0; fd <= STDERR_FILENO; fd++) inherited.closed[fd] = fcntl(fd, F_GETFD) < 0;
}

// The runtime gives each of its threads the mask that it starts with. See claimSIGCONT in native_linux.go.
__attribute__((constructor)) static void before_the_runtime(void) {
  remember_inherited();
  change_mask(SIG_BLOCK, SIGCONT);
}

static void post(int32_t kind, int32_t value, int32_t sender) {
  const int saved = errno;
  const int32_t event[] = {kind, value, sender};  // as in events.go
  (void)!write(queue, event, sizeof event);
  errno = saved;
}

static bool is_sent_by_a_process(const siginfo_t *info) { return info->si_code <= SI_USER; }

// Tells a signal that comes of what this process does: a fault, a broken pipe, a child's end, the runtime's preemption.
static bool is_own(const siginfo_t *info) {
  if (is_sent_by_a_process(info)) return info->si_pid == getpid();
  switch (info->si_signo) {
    case SIGBUS:
    case SIGCHLD:
    case SIGFPE:
    case SIGILL:
    case SIGSEGV:
    case SIGSYS:
    case SIGTRAP:
      return true;
    default:
      return false;
  }
}

static void on_signal(int number, siginfo_t *info, void *context) {
  if (!is_own(info)) {
    post(caught_kind, number, is_sent_by_a_process(info) ? info->si_pid : 0);
    return;
  }
  const struct sigaction *runtime = &runtime_actions[number];
  const bool handled = runtime->sa_handler != SIG_DFL && runtime->sa_handler != SIG_IGN;
  if (handled) runtime->sa_sigaction(number, info, context);
}

void launch_catch(int fd, int32_t kind) {
  queue = fd;
  caught_kind = kind;
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  sigfillset(&action.sa_mask);
  for (int number = 1; number < NSIG; number++) {
    sigaction(number, NULL, &runtime_actions[number]);
    sigaction(number, &action, NULL);  // fails for those that cannot be caught
  }
  change_mask(SIG_BLOCK, SIGTTOU);
}

void launch_claim_sigcont(void) { change_mask(SIG_UNBLOCK, SIGCONT); }

void launch_unblock_all_but_sigcont(void) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGCONT);
  pthread_sigmask(SIG_SETMASK, &only, NULL);
}

// Returns the mask that the thread had.
static sigset_t block_all(void) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  return before;
}

static void unblock_all(void) {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, NULL);
}

// A thread that unblocks a pending signal handles it at once, even if the kernel had woken another thread for it.
void launch_handle_pending(void) {
  const sigset_t mask = block_all();
  unblock_all();
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void launch_raise(int number) {
  const struct sigaction by_default = {.sa_handler = SIG_DFL};
  struct sigaction action;
  const bool replaced = !sigaction(number, &by_default, &action);
  const sigset_t mask = block_all();
  unblock_all();

  raise(number);

  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  if (replaced) sigaction(number, &action, NULL);
}

void launch_forbid_core(void) { prctl(PR_SET_DUMPABLE, 0); }

static void restore_inherited(void) {
  for (int fd = 0; fd <= STDERR_FILENO; fd++) {
    if (inherited.closed[fd]) close(fd);
  }
  setrlimit(RLIMIT_NOFILE, &inherited.open_files);
  for (int number = 1; number < NSIG; number++) {
    signal(number, sigismember(&inherited.ignored, number) ? SIG_IGN : SIG_DFL);
  }
  pthread_sigmask(SIG_SETMASK, &inherited.blocked, NULL);
}

// The child gives its own id, since its parent may be stopped or killed before that runs again.
static void tell_witness(int fd, int32_t kind) {
  const int32_t request[] = {kind, getpid()};  // as in witness.go
  const bool witness_has_gone = write(fd, request, sizeof request) < 0 && errno == EPIPE;
  if (witness_has_gone) signal(SIGPIPE, SIG_IGN);  // which discards the one that the write has left pending
}

int launch_spawn(char **args, char **env, int32_t forked_kind, int witness_fd, int32_t started_kind, int failure_fd) {
  const sigset_t mask = block_all();
  const pid_t pid = fork();
  if (pid != 0) {
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return pid;
  }

  post(forked_kind, 0, 0);
  tell_witness(witness_fd, started_kind);
  restore_inherited();

  execvpe(args[0], args, env);
  const uint8_t cause = errno;
  (void)!write(failure_fd, &cause, sizeof cause);
  _exit(1);
}
