// The rhythm of each stratum's launches, from which a reader infers steps.
#include "launch/private.h"

GL_HOT void gl_rhythm_note_launch(struct gl_stratum *stratum, uint8_t device, int64_t now) {
  (void)stratum;
  (void)device;
  (void)now;
}

void gl_rhythm_note_wait(uint8_t device) { (void)device; }
