// Rations the new frames that the stacks of pauses add to the dictionary.
//
// A host that compiles or imports is somewhere new at each look, and would soon leave no room for the stacks of
// launches. So after the first few thousand, each new frame costs more looks than the one before. A stack that cannot
// be afforded keeps its outer frames, and a place where the host is often seen gets the rest in time.
#include "stack/private.h"

enum {
  FREE_FRAMES = 8192,
  MOST_FRAMES = 24576,
  FRAMES_AT_EACH_PRICE = 64,
  MOST_SAVED_FRAMES = 64,
};

static struct {
  struct gl_lock lock;
  size_t frames;  // that were granted
  size_t looks;   // that have not been spent
} state GL_STATE;

static size_t price(void) {
  return state.frames < FREE_FRAMES ? 0 : 1 + (state.frames - FREE_FRAMES) / FRAMES_AT_EACH_PRICE;
}

void gl_rationing_note_look(void) {
  GL_HOLD(held, state.lock, PART);
  if (held && state.looks < MOST_SAVED_FRAMES * price()) state.looks++;
}

size_t gl_rationing_grant(size_t wanted) {
  GL_HOLD(held, state.lock, PART);
  size_t granted = 0;
  while (held && granted < wanted && state.frames < MOST_FRAMES && state.looks >= price()) {
    state.looks -= price();
    state.frames++;
    granted++;
  }
  return granted;
}
