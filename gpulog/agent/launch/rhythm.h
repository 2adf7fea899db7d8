// What rhythm.c keeps in a stratum, and its functions.
#ifndef GPULOG_LAUNCH_RHYTHM_H
#define GPULOG_LAUNCH_RHYTHM_H

#include "launch/launch.h"

struct gl_rhythm {
  uint32_t last_launch;
};

// Takes each launch that has been put in its stream, in either mode. The time is the wall clock's.
void gl_rhythm_note_launch(struct gl_stratum *stratum, uint8_t device, int64_t now);
// Takes each call in which a thread that launches has waited for the device.
void gl_rhythm_note_wait(uint8_t device);

#endif
