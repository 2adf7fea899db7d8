// A workload with no GPU. Its first argument names a scenario, and the rest are that scenario's own.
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
#include "vectors.hpp"

static char **arguments;

static void vectors() {
  TestVector frame;
  while (read_vector(frame)) {
    gpulog_store(frame.ring, VECTOR_RING_WORDS, frame.pos, frame.kind, frame.body, frame.words);
    print_seal(frame);
  }
}

// Logs 0, 1, 2 and so on until it is killed. Its arguments are a file, in which it counts the calls that have returned,
// and the microseconds to pause after every 16 calls.
static void count() {
  const int file = open(arguments[0], O_RDWR);
  const int pause_us = atoi(arguments[1]);
  auto &returned = *(std::atomic<long> *)mmap(nullptr, sizeof(long), PROT_WRITE, MAP_SHARED, file, 0);
  for (;;) {
    GPULOG_INFO(nullptr, "%ld", returned.load());
    if (pause_us && returned % 16 == 0) usleep(pause_us);
    returned++;
  }
}

// Takes 2,000 readings, and logs a line and a value in each.
static void work(int thread) {
  gpulog::Meter meter("work");
  for (int i = 0; i < 2000; i++) {
    gpulog::Scope scope(meter);
    GPULOG_INFO(nullptr, "thread=%d i=%d", thread, i);
    GPULOG_VALUE(nullptr, "i", i);
  }
}

static void threads() {
  std::vector<std::thread> all;
  for (int i = 0; i < 8; i++) all.emplace_back(work, i);
  for (auto &thread : all) thread.join();
}

static int must_not_be_called() { exit(1); }

// Uses each thing that can keep a call from giving a record.
static void gates() {
  for (int i = 0; i < 10; i++) {
    GPULOG_DEBUG(nullptr, "hidden %d", must_not_be_called());
    GPULOG_EVERY_N(nullptr, INFO, 4, "every %d", i);
    GPULOG_FIRST_N(nullptr, WARN, 2, "first %d", i);
    GPULOG_ASSERT(nullptr, i % 9 != 8, "i=%d", i);
  }

  static const double too_many[200] = {};
  GPULOG_INFO(nullptr, "%g", gpulog::list(too_many, 200));

  gpulog_set_level(GPULOG_LEVEL_ERROR);
  GPULOG_WARN(nullptr, "hidden");
}

static void flood() {
  for (int i = 0; i < 10000; i++) GPULOG_INFO(nullptr, "chatter %d", i);
  GPULOG_ERROR(nullptr, "the one that matters");
}

// The parent dies without closing its log, and the child lives on until its input ends.
static void orphan() {
  GPULOG_INFO(nullptr, "parent");
  const bool is_parent = fork() != 0;
  if (is_parent) _exit(0);
  GPULOG_INFO(nullptr, "child");
  while (getchar() != EOF) continue;
}

// Logs each line of its input at two levels.
static void echo() {
  char line[256];
  while (fgets(line, sizeof line, stdin)) {
    GPULOG_DEBUG(nullptr, "debug %s", line);
    GPULOG_INFO(nullptr, "info %s", line);
    printf("got %s", line);
    fflush(stdout);
  }
}

static void own() {
  log_types(nullptr);
  check_own_log();
}

// Takes a reading inside a caller's trace with another inside it, and prints its seconds.
static void regions() {
  gpulog::Meter request("request");
  gpulog::Meter inner("inner");
  request.parent("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01");
  request.step(7);
  {
    gpulog::Scope request_scope(request);
    request.attribute("model", "m\"1\n");
    gpulog::Scope inner_scope(inner);
    usleep(20000);
  }
  printf("%.9f\n", request.read());
}

static void expect(const char *call, int status, int want) {
  if (status != want) printf("%s gave status %d, want %d\n", call, status, want);
}

// Prints each call whose status is wrong, and then "done".
static void misuse() {
  gpulog_meter *meter;
  double value;
  expect("create", gpulog_meter_create(&meter, "m", 0), GPULOG_OK);
  expect("a stop before the start", gpulog_meter_stop(meter), GPULOG_MISUSE);
  expect("a read before the start", gpulog_meter_read(meter, GPULOG_HOST_TIME, &value), GPULOG_MISUSE);
  expect("the start", gpulog_meter_start(meter, nullptr), GPULOG_OK);
  expect("a second start", gpulog_meter_start(meter, nullptr), GPULOG_MISUSE);
  std::thread([&] { expect("a stop on another thread", gpulog_meter_stop(meter), GPULOG_MISUSE); }).join();
  expect("the stop", gpulog_meter_stop(meter), GPULOG_OK);
  expect("a read of another quantity", gpulog_meter_read(meter, GPULOG_DEVICE_TIME, &value), GPULOG_NOT_MEASURED);
  expect("a malformed traceparent", gpulog_meter_parent(meter, "00-bad"), GPULOG_INVALID);
  expect("a null meter", gpulog_meter_start(nullptr, nullptr), GPULOG_INVALID);

  gpulog_meter *refused;
  expect("an empty name", gpulog_meter_create(&refused, "", 0), GPULOG_INVALID);
  setenv("GPULOG_POWERCAP", "/dev/null", 1);
  expect("energy with no counter", gpulog_meter_create(&refused, "m", GPULOG_CPU_ENERGY), GPULOG_NO_SENSOR);

  gpulog_meter_destroy(meter);
  puts("done");
}

static void set_counter(const std::string &zone, long microjoules) {
  const std::string folder = getenv("GPULOG_POWERCAP");
  std::ofstream(folder + "/intel-rapl:" + zone + "/energy_uj") << microjoules;
}

// Moves the counters of a made-up powercap folder, which start at 9 J and wrap at 10 J, and prints the joules.
static void energy() {
  gpulog::Meter meter("solve", GPULOG_CPU_ENERGY | GPULOG_DRAM_ENERGY);
  meter.start();
  set_counter("0", 1000000);    // package 0 wraps
  set_counter("0:0", 9500000);  // its cores, which the package already includes
  set_counter("0:1", 9250000);  // its DRAM
  set_counter("1", 9500000);    // package 1
  usleep(20000);
  meter.stop();

  const double cpu = meter.read(GPULOG_CPU_ENERGY);
  const double dram = meter.read(GPULOG_DRAM_ENERGY);
  const double both = meter.read(GPULOG_CPU_ENERGY | GPULOG_DRAM_ENERGY);
  printf("%g %g %g\n", cpu, dram, both);
}

int main(int, char **argv) {
  const std::map<std::string, std::function<void()>> scenarios = {
      {"vectors", vectors},
      {"types", [] { log_types(nullptr); }},
      {"count", count},
      {"own", own},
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
  arguments = argv + 2;
  scenarios.at(argv[1])();
}
