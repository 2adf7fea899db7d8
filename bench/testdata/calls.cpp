// Prints the median nanoseconds of calls in host code, and of what a program would do without them.
#include <gpulog.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

using Clock = std::chrono::steady_clock;

constexpr int rounds = 21;
constexpr int calls_in_round = 10000;
constexpr int pause_microseconds = 20000;  // before each round, for the exporter to empty the ring

template <class Call>
static void print_median(const char *name, Call call) {
  double nanoseconds[rounds];
  for (double &each_call : nanoseconds) {
    usleep(pause_microseconds);
    const auto start = Clock::now();
    for (int i = 0; i < calls_in_round; i++) call(i);
    const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
    each_call = elapsed.count() / calls_in_round;
  }

  std::sort(nanoseconds, nanoseconds + rounds);
  printf("%s %.1f\n", name, nanoseconds[rounds / 2]);
}

int main() {
  gpulog::Meter meter("m");
  print_median("meter", [&](int) { gpulog::Scope scope(meter); });
  print_median("two-clock-readings", [](int) {
    Clock::now();
    Clock::now();
  });

  FILE *null = fopen("/dev/null", "w");
  print_median("line", [](int i) { GPULOG_INFO(nullptr, "%g at %d", 0.1 * i, i); });
  print_median("fprintf", [&](int i) { fprintf(null, "%g at %d\n", 0.1 * i, i); });
}
