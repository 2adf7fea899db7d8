// Prints the median nanoseconds of calls in host code, and of what a program would do without them.
#include <gpulog.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

template <class F>
static void time(const char *name, F call) {
  double rounds[21];
  for (double &ns : rounds) {
    usleep(20000);  // for the exporter to catch up
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < 10000; i++) call(i);
    ns = (std::chrono::steady_clock::now() - start).count() / 1e4;
  }
  std::sort(rounds, rounds + 21);
  printf("%s %.1f\n", name, rounds[10]);
}

int main() {
  gpulog::Meter meter("m");
  FILE *null = fopen("/dev/null", "w");
  time("meter", [&](int) { gpulog::Scope scope(meter); });
  time("two-clock-readings", [](int) { std::chrono::steady_clock::now(), std::chrono::steady_clock::now(); });
  time("line", [](int i) { GPULOG_INFO(nullptr, "%g at %d", 0.1 * i, i); });
  time("fprintf", [&](int i) { fprintf(null, "%g at %d\n", 0.1 * i, i); });
}
