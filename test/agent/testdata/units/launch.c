// The arithmetic of light timers, and the counts of exact ones.
#include <signal.h>
#include <sys/mman.h>

#include "launch/private.h"
#include "units.h"

UNIT(sampling_period) {
  EXPECT_EQUAL("a long kernel", gl_sampling_period(2 * MILLISECOND, 0, 0), 1);
  EXPECT_EQUAL("a kernel of 96 us", gl_sampling_period(96 * MICROSECOND, 0, 0), 20);
  EXPECT_EQUAL("one that has no time yet", gl_sampling_period(0, 0, 0), 500);
  EXPECT_EQUAL("its first launch", gl_sampling_period(0, 0, 1), 1);
  EXPECT_EQUAL("its hundredth", gl_sampling_period(0, 0, 100), 26);
  EXPECT_EQUAL("its millionth", gl_sampling_period(0, 0, 1000000), 500);
  EXPECT_EQUAL("a graph that is slow to submit", gl_sampling_period(2 * MILLISECOND, 90 * MICROSECOND, 0), 10);
}

// One launch in seven takes a hundred times as long, which a fixed gap could miss for ever or hit every time.
UNIT(weights_are_unbiased) {
  enum { LAUNCHES = 7000000, SHORT = 10 * MICROSECOND, LONG = MILLISECOND };
  struct gl_counter counter = {0};
  struct gl_stratum stratum = {.counter = &counter};
  int64_t total = 0;
  int64_t estimate = 0;
  int64_t weights = 0;
  int64_t samples = 0;
  for (int i = 0; i < LAUNCHES; i++) {
    const int64_t duration = i % 7 ? SHORT : LONG;
    const uint32_t weight = gl_schedule_draw(&stratum);
    gl_stratum_count(&stratum, 0);
    total += duration;
    if (!weight) continue;
    estimate += weight * duration;
    weights += weight;
    samples++;
    gl_schedule_learn(&stratum, duration, 0);
  }
  EXPECT_EQUAL("launches that samples stand for", weights + stratum.uncovered, LAUNCHES);
  EXPECT_EQUAL("the estimate is within 3%", llabs(estimate - total) < total * 3 / 100, true);
  EXPECT_EQUAL("a sample for about each 2 ms", llabs(total / samples - 2 * MILLISECOND) < MILLISECOND / 2, true);
}

UNIT(calibration) {
  const bool idle = false;
  const bool queued = true;
  EXPECT_EQUAL("before any reading", gl_calibration_overhead(0, AROUND_NARROW_KERNEL, idle), -1);
  gl_calibration_add(0, AROUND_NOTHING, idle, 1000);
  gl_calibration_add(0, AROUND_NOTHING, idle, 1200);
  gl_calibration_add(0, AROUND_NOTHING, idle, 9000);
  EXPECT_EQUAL("with one reading held up", gl_calibration_overhead(0, AROUND_NOTHING, idle), 1100);
  EXPECT_EQUAL("with none from a queue", gl_calibration_overhead(0, AROUND_NOTHING, queued), 1100);
  EXPECT_EQUAL("with no empty kernel", gl_calibration_overhead(0, AROUND_WIDE_KERNEL, idle), 1980);

  // The empty kernel itself takes 1200 ns.
  gl_calibration_add(0, AROUND_NARROW_KERNEL, idle, 3000);
  gl_calibration_add(0, AROUND_NARROW_KERNEL, idle, 3400);
  gl_calibration_add(0, AROUND_NARROW_KERNEL, queued, 3800);
  gl_calibration_add(0, AROUND_WIDE_KERNEL, idle, 3400);
  EXPECT_EQUAL("a narrow kernel", gl_calibration_overhead(0, AROUND_NARROW_KERNEL, idle), 3200 - 1200);
  EXPECT_EQUAL("in a queue", gl_calibration_overhead(0, AROUND_NARROW_KERNEL, queued), 3800 - 1200);
  EXPECT_EQUAL("a wide one", gl_calibration_overhead(0, AROUND_WIDE_KERNEL, idle), 3400 - 1200);
  EXPECT_EQUAL("another device", gl_calibration_overhead(1, AROUND_NOTHING, idle), -1);
}

// Prints the total nanoseconds of the samples on its input, by the calibration and by CUPTI.
UNIT(replay_readings) {
  int64_t estimate = 0;
  int64_t truth = 0;
  int bracket, queued;
  long reading, weight, by_cupti;
  while (scanf("%d %d %ld %ld %ld", &bracket, &queued, &reading, &weight, &by_cupti) == 5) {
    if (!weight) gl_calibration_add(0, bracket, queued, reading);
    estimate += weight * (reading - gl_calibration_overhead(0, bracket, queued));
    truth += weight * by_cupti;
  }
  printf("%ld %ld\n", estimate, truth);
}

UNIT(stand_ins) {
  static const struct {
    const char *name;
    u64 bytes, rows;
    enum method method;
    uint8_t direction;
    bool pageable;
  } cases[] = {
      {"item()", 4, 0, BY_STAND_IN, GL_DEVICE_TO_HOST, true},
      {"one buffer", 1 << 20, 0, BY_STAND_IN, GL_HOST_TO_DEVICE, true},
      {"two buffers", 2 << 20, 0, BY_ITSELF, GL_HOST_TO_DEVICE, true},
      {"two buffers to the host", 2 << 20, 0, BY_STAND_IN, GL_DEVICE_TO_HOST, true},
      {"pinned", 2 << 20, 0, BY_STAND_IN, GL_HOST_TO_DEVICE, false},
      {"more than the scratch", (2 << 20) + 1, 0, BY_ITSELF, GL_DEVICE_TO_HOST, false},
      {"within the host", 4, 0, BY_ITSELF, GL_HOST_TO_HOST, true},
      {"wide rows", 1 << 20, 4096, BY_STAND_IN, GL_DEVICE_TO_HOST, true},
      {"a column to the device", 1 << 16, 16384, BY_ITSELF, GL_HOST_TO_DEVICE, true},
      {"a column to the host", 1 << 16, 16384, NOT_AT_ALL, GL_DEVICE_TO_HOST, true},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    struct gl_launch launch = {
        .work = {.direction = cases[i].direction, .bytes = cases[i].bytes},
        .waits = true,
        .work.pageable = cases[i].pageable,
        .rows = cases[i].rows,
    };
    EXPECT_EQUAL(cases[i].name, gl_method_for(&launch), cases[i].method);
    launch.waits = false;
    EXPECT_EQUAL("with no wait", gl_method_for(&launch), BY_ITSELF);
  }
}

// The times are medians of pageable copies on an H100, in microseconds. A busy stream had a kernel of 1 ms.
UNIT(staging) {
  static const struct {
    const char *name;
    uint8_t direction;
    bool synchronous;
    u64 mebibytes;
    int64_t call, reading, by_cupti;
  } cases[] = {
      {"to the device", GL_HOST_TO_DEVICE, false, 2, 134, 154, 86},
      {"a long one", GL_HOST_TO_DEVICE, false, 32, 2590, 2609, 2526},
      {"busy, and it returns at once", GL_HOST_TO_DEVICE, false, 2, 142, 48, 43},
      {"busy, and it waits for a buffer", GL_HOST_TO_DEVICE, false, 4, 1202, 222, 212},
      {"synchronous", GL_HOST_TO_DEVICE, true, 2, 143, 164, 87},
      {"synchronous and busy", GL_HOST_TO_DEVICE, true, 4, 1323, 343, 258},
      {"to the host", GL_DEVICE_TO_HOST, false, 4, 346, 345, 250},
      {"to the host and busy", GL_DEVICE_TO_HOST, false, 3, 1259, 261, 167},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    const struct gl_launch launch = {
        .work = {.direction = cases[i].direction, .bytes = cases[i].mebibytes << 20},
        .waits = true,
        .synchronous = cases[i].synchronous,
        .work.pageable = true,
    };
    const int64_t staging = gl_staging_time(gl_staging_of(&launch), launch.work.bytes, cases[i].call, cases[i].reading);
    EXPECT_EQUAL(cases[i].name, llabs(cases[i].reading - staging - cases[i].by_cupti) <= 12, true);
  }

  const struct gl_launch pinned = {.work = {.direction = GL_DEVICE_TO_HOST}, .waits = true, .synchronous = true};
  EXPECT_EQUAL("pinned memory", gl_staging_of(&pinned), UNSTAGED);
}

// Returns a counter, outside the log, whose fields before the given offset cannot be written.
static struct gl_counter *counter_that_faults(size_t offset) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, page, PROT_READ);
  return (struct gl_counter *)(pages + page - offset);
}

static void die(int signal) { raise(SIGKILL); }

// Awaits six copies of 8 bytes, and writes the records of two. It dies while it writes two more, with one of their
// counters up to date. The argument says whether that is "before" or "after" their frame is in the ring.
UNIT(killed_while_recording) {
  EXPECT(gl_start(GL_EXISTING_FOLDER));
  gl_log_expect_late_records();
  struct gl_stratum strata[3];
  struct gl_awaited launches[3];
  struct {
    u64 head;
    struct gl_work work[3];
  } body;
  for (size_t i = 0; i < COUNT(strata); i++) {
    strata[i].counter = gl_counter_add((struct gl_counter){.kind = GL_COPY}, 0);
    launches[i] = (struct gl_awaited){.stratum = &strata[i], .bytes = 8};
    body.work[i] = (struct gl_work){.kind = GL_COPY, .count = 1, .bytes = 8, .start = 1, .end = 2};
  }
  for (int i = 0; i < 3; i++) {
    gl_await(launches[0]);
    gl_await(launches[2]);
  }
  gl_write_awaited((u64 *)&body, launches, 1);
  gl_write_awaited((u64 *)&body, launches + 2, 1);

  const bool before = strcmp(arguments[0], "before") == 0;
  strata[1].counter = counter_that_faults(before ? sizeof(struct gl_counter) : offsetof(struct gl_counter, recording));
  body.work[1] = (struct gl_work){.kind = GL_KERNEL, .count = 1, .start = 1, .end = 2};
  signal(SIGSEGV, die);
  gl_write_awaited((u64 *)&body, launches, COUNT(launches));
}
