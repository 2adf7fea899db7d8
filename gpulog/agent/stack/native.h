// What the files that read native stacks share.
#ifndef GPULOG_STACK_NATIVE_H
#define GPULOG_STACK_NATIVE_H

#include "stack/private.h"

// ---- Walking (native_walk.c)

bool gl_native_start(void);
// Returns the calling thread's stack.
uint32_t gl_native_stack(void);

// ---- Rules (native_rules.c)

enum { GL_RULE_BITS = 19 };

// How to get from a frame to its caller's, at one call. A frame's top is the value that the stack pointer has in its
// caller, which DWARF calls the canonical frame address. Distances are in words.
union gl_rule {
  u64 word;  // as it is cached
  struct {
    u64 top : GL_RULE_BITS;             // how far that is above the stack pointer
    u64 return_address : GL_RULE_BITS;  // how far it is saved below the top; 0 if the walk ends here
    u64 frame_pointer : GL_RULE_BITS;   // likewise for the caller's; 0 if the register still holds it
    u64 variable : 1;                   // `top` counts from the frame pointer, as in a function that calls alloca
    u64 realigned : 1;                  // the top is saved so far below the frame pointer, which points to the caller's
    u64 hidden : 1;                     // the code is the driver's, CUPTI's or this library's
    u64 known : 1;
  };
};

// Returns the rule for an address inside a call, from its object's tables for exceptions.
union gl_rule gl_native_rule(const struct gl_object *object, uintptr_t address);

// ---- Names (native_names.c). Only one thread at a time may call these.

// Returns the id of the function that has an address, or 0 if the dictionary is full.
uint32_t gl_native_function(const struct gl_object *object, uintptr_t address);
// For when another object may have taken the place of one that is known.
void gl_native_forget_objects(void);

#endif
