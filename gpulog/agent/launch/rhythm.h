// What rhythm.c keeps in a stratum, and its functions.
#ifndef GPULOG_LAUNCH_RHYTHM_H
#define GPULOG_LAUNCH_RHYTHM_H

#include "launch/launch.h"

// Running sums over intervals, each from one launch of a stratum to its next. They wrap round.
struct gl_intervals {
  int64_t nanoseconds;
  uint32_t count;
  uint32_t launches;  // of all strata on the device
};

struct gl_interval_sums {
  struct gl_intervals broken;
  struct gl_intervals alike;
  uint32_t waited;  // these two are as in the record
  uint32_t fed;
};

// Threads share it with no lock. They may lose one another's additions, which only blurs the rhythm.
// What each launch touches comes first, to keep it in few cache lines.
struct gl_cadence {
  int64_t last_time;  // or 0 before the first launch
  uint32_t last_position;
  uint32_t last_length;
  uint32_t usual_length;   // or 0 until an interval has been alike
  uint32_t meeting_stack;  // as the record's stack
  struct gl_interval_sums sums;
  int64_t longest;  // the worker takes it
  int64_t began;
  bool listed;

  // The rest is the worker's.
  uint8_t reports_left;     // unless it is regular again
  struct gl_stratum *next;  // of those that have a usual length
  struct gl_interval_sums reported;
};

// Takes each launch that has been put in its stream, in either mode. The time is the wall clock's.
void gl_rhythm_note_launch(struct gl_stratum *stratum, uint8_t device, int64_t now, uint32_t stack);
// Takes each call in which a thread that launches has waited for the device.
void gl_rhythm_note_wait(uint8_t device, uint32_t stack);

#endif
