// Gives functions and stacks their ids, and enters each in the dictionary once.
#include "log/private.h"

enum { LONGEST_TEXT = 1024 };

static struct {
  struct gl_lock lock;
  struct gl_map functions;  // by a hash of their text
  struct gl_map stacks;     // by their three numbers
} state GL_STATE;

// Call it under the lock. The entry's id goes in the low half of its first word.
static uint32_t add(struct gl_map *ids, u64 key, unsigned kind, u64 *body, size_t words) {
  const uint32_t id = (uint32_t)ids->used + 1;
  if (id == GL_STACKS || !gl_map_put(ids, key, id)) return 0;
  body[0] |= id;
  if (gl_write_stack_entry(kind, body, words)) return id;
  gl_map_remove(ids, key);
  return 0;
}

uint32_t gl_function_id(unsigned code, const char *file, const char *name) {
  const u64 key = gl_combine(gl_combine(code, gl_hash_text(file)), gl_hash_text(name)) | 1;
  GL_HOLD(held, state.lock, PART);
  if (!held) return 0;
  const uint32_t known = (uint32_t)gl_map_get(&state.functions, key);
  if (known) return known;

  static struct gl_text text;  // too large for a small stack
  gl_text_begin(&text, (u64)code << 32);
  gl_text_add(&text, "%.*s", LONGEST_TEXT, file);
  gl_text_add(&text, "%.*s", LONGEST_TEXT, name);
  return add(&state.functions, key, GL_FUNCTION, text.body, gl_text_words(&text));
}

static u64 key_of_stack(uint32_t caller, uint32_t function, uint32_t line) {
  return function | (u64)caller << 16 | (u64)line << 32;
}

uint32_t gl_known_stack_id(uint32_t caller, uint32_t function, uint32_t line) {
  GL_HOLD(held, state.lock, PART);
  return held && function ? (uint32_t)gl_map_get(&state.stacks, key_of_stack(caller, function, line)) : 0;
}

uint32_t gl_stack_id(uint32_t caller, uint32_t function, uint32_t line) {
  if (!function) return 0;
  const u64 key = key_of_stack(caller, function, line);
  GL_HOLD(held, state.lock, PART);
  if (!held) return 0;
  const uint32_t known = (uint32_t)gl_map_get(&state.stacks, key);
  if (known) return known;

  u64 body[] = {(u64)caller << 32, function | (u64)line << 32};
  return add(&state.stacks, key, GL_STACK, body, COUNT(body));
}
