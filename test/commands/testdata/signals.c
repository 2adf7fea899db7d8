// Prints "ready PID", and then each signal that it gets as "[NUMBER]". With an argument, it first makes its own group.
// It takes SIGRTMAX - 1 as an order to signal its group, and SIGRTMAX - 2 to signal its parent.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char **args) {
  (void)args;
  if (count > 1) setpgid(0, 0);
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  setvbuf(stdout, NULL, _IONBF, 0);
  printf("ready %d\n", getpid());

  for (;;) {
    const int number = sigwaitinfo(&all, NULL);
    if (number == SIGRTMAX - 1) {
      kill(0, SIGUSR1);
    } else if (number == SIGRTMAX - 2) {
      kill(getppid(), SIGUSR2);
    } else if (number > 0) {
      printf("[%d]", number);
    }
  }
}
