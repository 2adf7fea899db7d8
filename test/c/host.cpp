// A workload with no GPU. Its first argument chooses what it does.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "types.hpp"

static char **args;

static void vectors() {
  gpulog_u64 ring[16], body[16], pos, n;
  for (unsigned kind; scanf("%llx %x %llx", &pos, &kind, &n) == 3;) {
    for (gpulog_u64 i = 0; i < n; i++) {
      if (scanf("%llx", &body[i]) != 1) exit(1);
    }
    gpulog_store(ring, 16, pos, kind, body, n);
    printf("%016llx %016llx\n", ring[pos % 16], ring[(pos + 1) % 16]);
  }
}

// Logs 0, 1, 2 and so on. The file args[0] counts the calls that have returned, and args[1] is a pause in microseconds.
static void count() {
  auto *done = (std::atomic<long> *)mmap(nullptr, 8, PROT_WRITE, MAP_SHARED, open(args[0], O_RDWR), 0);
  for (const int pause = atoi(args[1]);; ++*done) {
    GPULOG_INFO(nullptr, "%ld", done->load());
    if (pause && *done % 16 == 0) usleep(pause);
  }
}

// Each of 8 threads takes 2,000 readings, and logs a line and a value in each.
static void threads() {
  std::vector<std::thread> all;
  for (int t = 0; t < 8; t++) {
    all.emplace_back([t] {
      gpulog::Meter meter("work");
      for (int i = 0; i < 2000; i++) {
        gpulog::Scope scope(meter);
        GPULOG_INFO(nullptr, "thread=%d i=%d", t, i);
        GPULOG_VALUE(nullptr, "i", i);
      }
    });
  }
  for (auto &thread : all) thread.join();
}

static void gates() {
  static const double many[200] = {};
  for (int i = 0; i < 10; i++) {
    GPULOG_DEBUG(nullptr, "hidden %d", (exit(1), i));
    GPULOG_EVERY_N(nullptr, INFO, 4, "every %d", i);
    GPULOG_FIRST_N(nullptr, WARN, 2, "first %d", i);
    GPULOG_ASSERT(nullptr, i % 9 != 8, "i=%d", i);
  }
  GPULOG_INFO(nullptr, "%g", gpulog::list(many, 200));
  gpulog_set_level(GPULOG_LEVEL_ERROR);
  GPULOG_WARN(nullptr, "hidden");
}

static void flood() {
  for (int i = 0; i < 10000; i++) GPULOG_INFO(nullptr, "chatter %d", i);
  GPULOG_ERROR(nullptr, "the one that matters");
}

// The parent dies, and the child lives on until its input ends.
static void orphan() {
  GPULOG_INFO(nullptr, "parent");
  if (fork()) _exit(0);
  GPULOG_INFO(nullptr, "child");
  while (getchar() != EOF) continue;
}

// Logs at each level whenever a line comes.
static void echo() {
  for (char line[256]; fgets(line, sizeof line, stdin); fflush(stdout)) {
    GPULOG_DEBUG(nullptr, "debug %s", line);
    GPULOG_INFO(nullptr, "info %s", line);
    printf("got %s", line);
  }
}

static void regions() {
  gpulog::Meter request("request"), inner("inner");
  request.parent("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01");
  request.step(7);
  {
    gpulog::Scope outer(request);
    request.attribute("model", "m\"1\n");
    gpulog::Scope scope(inner);
    usleep(20000);
  }
  printf("%.9f\n", request.read());
}

static void misuse() {
  gpulog_meter *m, *none;
  double value;
  gpulog_meter_create(&m, "m", 0);
  auto show = [](int status) { printf("%d ", status); };
  show(gpulog_meter_stop(m));
  show(gpulog_meter_read(m, GPULOG_HOST_TIME, &value));
  show(gpulog_meter_start(m, nullptr));
  show(gpulog_meter_start(m, nullptr));
  std::thread([&] { show(gpulog_meter_stop(m)); }).join();
  show(gpulog_meter_stop(m));
  show(gpulog_meter_read(m, GPULOG_DEVICE_TIME, &value));
  show(gpulog_meter_parent(m, "00-bad"));
  show(gpulog_meter_start(nullptr, nullptr));
  show(gpulog_meter_create(&none, "", 0));
  setenv("GPULOG_POWERCAP", "/dev/null", 1);
  show(gpulog_meter_create(&none, "m", GPULOG_CPU_ENERGY));
  gpulog_meter_destroy(m);
}

// Moves the counters of a made-up powercap folder, one of them past its end.
static void energy() {
  auto set = [](const char *zone, long microjoules) {
    std::ofstream(std::string(getenv("GPULOG_POWERCAP")) + "/intel-rapl:" + zone + "/energy_uj") << microjoules;
  };
  gpulog::Meter meter("solve", GPULOG_CPU_ENERGY | GPULOG_DRAM_ENERGY);
  meter.start();
  set("0", 1000000), set("0:0", 9500000), set("0:1", 9250000), set("1", 9500000);
  usleep(20000);
  meter.stop();
  printf("%g %g %g\n", meter.read(GPULOG_CPU_ENERGY), meter.read(GPULOG_DRAM_ENERGY),
         meter.read(GPULOG_CPU_ENERGY | GPULOG_DRAM_ENERGY));
}

int main(int, char **argv) {
  args = argv + 2;
  const std::map<std::string, std::function<void()>> modes = {
      {"vectors", vectors},
      {"types", [] { log_types(nullptr); }},
      {"count", count},
      {"own", [] { log_types(nullptr), check_own_log(); }},
      {"threads", threads},
      {"gates", gates},
      {"flood", flood},
      {"orphan", orphan},
      {"echo", echo},
      {"regions", regions},
      {"misuse", misuse},
      {"energy", energy},
      {"device", [] { printf("%d\n", gpulog_open() != nullptr); }},
  };
  modes.at(argv[1])();
}
