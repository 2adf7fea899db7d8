// The workload of the pods in test/cluster.
#include <signal.h>
#include <time.h>

#include "../program.h"

// Its arguments are a device, a number of launches of "spin", and the seconds to stay alive afterwards. SIGTERM ends
// that wait, and the program then succeeds.
SCENARIO(pod) {
  const int device = atoi(arguments[0]);
  const int launches = atoi(arguments[1]);
  const struct timespec stay = {.tv_sec = atoi(arguments[2])};
  alarm(0);  // a pod may outlive the watchdog

  // The driver's threads inherit the mask, so only the wait below takes the signal.
  sigset_t termination;
  sigemptyset(&termination);
  sigaddset(&termination, SIGTERM);
  CHECK(pthread_sigmask(SIG_BLOCK, &termination, NULL));

  const struct gpu gpu = open_gpu(device);
  for (int i = 0; i < launches; i++) launch_spin(&gpu, 100 * MICROSECOND);
  synchronize(&gpu);
  report("launched", launches);

  sigtimedwait(&termination, NULL, &stay);
}
