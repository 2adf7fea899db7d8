// The pure functions of cupti/, and its search.
#include <dlfcn.h>
#include <link.h>

#include "cupti/private.h"
#include "units.h"

UNIT(wanted_kinds) {
  const u64 memory = KIND(ACTIVITY_MEMORY);
  const u64 graphs = KIND(ACTIVITY_WHOLE_GRAPH);
  const u64 nodes = memory | WORK_KINDS;
  const u64 guest = KIND(ACTIVITY_SERIAL_KERNEL + 1);  // of the driver's calls
  const u64 kernels = KIND(ACTIVITY_KERNEL);
  const struct {
    const char *name;
    struct needs needs;
    u64 want;
  } cases[] = {
      {"not timing", {.instantiating = true}, 0},
      {"yielded to a guest", {.guest_kinds = guest}, guest},
      {"the usual", {.timing = true}, nodes | graphs},
      {"light", {.timing = true, .light = true}, memory},
      {"light with busy pools", {.timing = true, .light = true, .no_memory = true}, 0},
      {"instantiating when light", {.timing = true, .light = true, .instantiating = true}, memory},
      {"light beside a guest", {.timing = true, .light = true, .guest_kinds = guest}, memory | guest},
      {"light beside a guest that times kernels", {.timing = true, .light = true, .guest_kinds = kernels}, nodes},
      {"paused", {.timing = true, .paused = true}, memory},
      {"paused beside a guest", {.timing = true, .paused = true, .guest_kinds = guest}, memory | guest},
      {"a sample of nodes", {.timing = true, .sampling_nodes = true}, nodes},
      {"all nodes", {.timing = true, .all_nodes = true}, nodes},
      {"a guest sees nodes", {.timing = true, .guest_kinds = guest}, nodes | guest},
      {"instantiating in a sample", {.timing = true, .sampling_nodes = true, .instantiating = true}, nodes | graphs},
      {"instantiating in a pause", {.timing = true, .paused = true, .instantiating = true}, memory | graphs},
      {"instantiating for a guest",
       {.timing = true, .guest_kinds = guest, .instantiating = true},
       nodes | graphs | guest},
      {"instantiating with all nodes", {.timing = true, .all_nodes = true, .instantiating = true}, nodes},
  };
  for (size_t i = 0; i < COUNT(cases); i++) EXPECT_EQUAL(cases[i].name, gl_wanted_kinds(cases[i].needs), cases[i].want);
}

UNIT(switchable_kinds) {
  EXPECT_EQUAL("launches held", gl_switchable_kinds(true, false), ~0ULL);
  EXPECT_EQUAL("launches held for a guest", gl_switchable_kinds(true, true), ~0ULL);
  EXPECT_EQUAL("launches go on", gl_switchable_kinds(false, false), 0);
  EXPECT_EQUAL("launches go on, and a guest waits", gl_switchable_kinds(false, true), ~KIND(ACTIVITY_WHOLE_GRAPH));
}

UNIT(wall_time) {
  const int64_t now = 1800000000 * SECOND;
  const struct clock_fit line = {.kind = FIT_LINE, .ticks = 5000, .wall = now, .nanoseconds_per_tick = 0.5};
  EXPECT_EQUAL("after the reading", gl_wall_time(&line, 7000), now + 1000);
  EXPECT_EQUAL("before it", gl_wall_time(&line, 1000), now - 2000);
  EXPECT_EQUAL("from before the clock changed", gl_wall_time(&line, now - SECOND), now - SECOND);
  EXPECT_EQUAL("a time that never came", gl_wall_time(&line, 0), 0);
  EXPECT_EQUAL("the same clock", gl_wall_time(&(struct clock_fit){.kind = FIT_SAME_CLOCK}, 7000), 7000);
  EXPECT_EQUAL("no fit", gl_wall_time(&(struct clock_fit){.kind = FIT_UNKNOWN}, 7000), 0);
}

static int cuda_13(int *version) {
  *version = 13000;
  return 0;
}

// Prints the CUPTI that a process finds once it has loaded a Python extension.
UNIT(find_cupti) {
  extern const void *gl_cuda_functions;
  const struct gl_cuda driver = {.DriverGetVersion = cuda_13};
  gl_publish(&gl_cuda_functions, &driver, sizeof driver);
  dlopen(arguments[0], RTLD_LAZY);
  void *library = gl_cupti_find();
  struct link_map *map;
  if (library && !dlinfo(library, RTLD_DI_LINKMAP, (void *)&map)) puts(map->l_name);
}
