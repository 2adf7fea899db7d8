// Plays launches through rhythm.c, by a clock of their own. Each line of the input is one of:
//
//   L STRATUM KIND DIRECTION TIME   a launch
//   W                               a synchronisation
//   S STACK                         the stack of what follows
//   R                               the worker's report
#include "core/core.h"
#include "launch/private.h"
#include "units.h"

enum { MOST_STRATA = 4096 };

static struct gl_counter counters[MOST_STRATA];
static struct gl_stratum strata[MOST_STRATA];

static struct gl_stratum *stratum_of(uint32_t id, uint8_t kind, uint8_t direction) {
  if (!strata[id].counter) {
    counters[id] = (struct gl_counter){.id = id, .kind = kind, .direction = direction};
    strata[id].counter = &counters[id];
  }
  return &strata[id];
}

static void launch(char *fields, uint32_t stack) {
  const uint32_t id = (uint32_t)strtol(fields, &fields, 10) % MOST_STRATA;
  const uint8_t kind = (uint8_t)strtol(fields, &fields, 10);
  const uint8_t direction = (uint8_t)strtol(fields, &fields, 10);
  gl_rhythm_note_launch(stratum_of(id, kind, direction), 0, strtoll(fields, NULL, 10), stack);
}

// It starts no worker, which would report by the real clock.
UNIT(play_launches) {
  gl_log_open(GL_MAKE_FOLDER);
  char line[128];
  uint32_t stack = 0;
  while (fgets(line, sizeof line, stdin)) {
    if (line[0] == 'S') stack = (uint32_t)strtol(line + 1, NULL, 10);
    if (line[0] == 'L') launch(line + 1, stack);
    if (line[0] == 'W') gl_rhythm_note_wait(0, stack);
    if (line[0] == 'R') gl_rhythm_report();
  }
  gl_log_end(true);
}

static void *launch_in_turn(void *unused) {
  for (int64_t time = 1; time <= 200000; time++) gl_rhythm_note_launch(&strata[1 + time % 7], 0, time, 0);
  return NULL;
}

UNIT(share_strata) {
  gl_log_open(GL_MAKE_FOLDER);
  for (uint32_t id = 1; id <= 7; id++) stratum_of(id, GL_KERNEL, 0);
  pthread_t threads[4];
  for (size_t i = 0; i < COUNT(threads); i++) pthread_create(&threads[i], NULL, launch_in_turn, NULL);
  for (size_t i = 0; i < COUNT(threads); i++) {
    gl_rhythm_report();
    pthread_join(threads[i], NULL);
  }
  gl_rhythm_report();
  gl_log_end(true);
}
