// The names of ranges. Some frameworks put counters or shapes in theirs, which would give each call a series of its
// own. Those are cut, but only from a name that has the framework's whole form.
#include <ctype.h>

#include "nvtx/private.h"

enum { CACHE_BITS = 14 };
#define ID_MASK ((u64)GL_NAMES - 1)

// Names that were seen, to be read with no lock. The top bits of a name's hash give its place, which has the name's id
// below the hash's other bits.
static u64 cache[1 << CACHE_BITS];

// Like gl_after_prefix, for a run of digits.
static inline const char *after_number(const char *text) {
  if (!text || !isdigit((unsigned char)*text)) return NULL;
  while (isdigit((unsigned char)*text)) text++;
  return text;
}

// PyTorch's emit_nvtx() follows an operator's name with ", seq = 7, op_id = 42, sizes = [[8, 3]], input_op_ids = ...".
// It leaves out what it does not know. A seq alone is a user's, since operators always have an id.
static bool is_pytorch_suffix(const char *suffix) {
  const char *after_seq = after_number(gl_after_prefix(suffix, ", seq = "));
  const char *after_id = after_number(gl_after_prefix(after_seq ? after_seq : suffix, ", op_id = "));
  if (!after_id) return false;
  return !*after_id || gl_after_prefix(after_id, ", sizes = [") || gl_after_prefix(after_id, ", input_op_ids = [");
}

static size_t length_without_pytorch_suffix(const char *text) {
  const char *end = strchrnul(text, ',');
  while (*end && (end == text || !is_pytorch_suffix(end))) end = strchrnul(end + 1, ',');
  return (size_t)(end - text);
}

// Names that are a fixed text and then numbers, as formats of scanf. Only the fixed text is kept.
static const struct {
  const char *kept;
  const char *rest;
} numbered_forms[] = {
    // PyTorch's profiler
    {"ProfilerStep", "#%*[0-9]%n"},
    // TensorRT-LLM
    {"[Executor] _forward_step", " %*[0-9]: %*[0-9] ctx reqs, %*[0-9] gen reqs%n"},
    {"[Executor] _forward_step", " %*[0-9]: %*[0-9] ctx reqs, %*[0-9] ctx tokens, %*[0-9] gen reqs%n"},
    {"[Executor] _forward_step", ": %*[0-9] ctx reqs, %*[0-9] gen reqs%n"},
};

static void cut_numbers(char *name) {
  for (size_t i = 0; i < COUNT(numbered_forms); i++) {
    char *rest = (char *)gl_after_prefix(name, numbered_forms[i].kept);
    int matched = 0;
    if (rest && sscanf(rest, numbered_forms[i].rest, &matched) == 0 && matched && !rest[matched]) *rest = '\0';
  }
}

// XLA's names are "Kind:#key=value,key=value#". The last value may be a serial number, which changes with each
// compilation.
static void cut_xla_serial(char *name) {
  char *last_pair = strstr(name, ":#") ? strrchr(name, ',') : NULL;
  if (!last_pair) return;
  const char *value = gl_after_prefix(last_pair, ",program_id=");
  if (!value) value = gl_after_prefix(last_pair, ",unique_hlo_op_id=");
  const char *end = gl_after_prefix(after_number(value), "#");
  if (end && !*end) memcpy(last_pair, "#", sizeof "#");
}

// XLA's compiler runs hundreds of passes over each module, and a program may have hundreds of modules.
static void cut_xla_pass_module(char *name) {
  const bool is_pass = gl_after_prefix(name, "XlaPass:#name=") || gl_after_prefix(name, "XlaPassPipeline:#name=");
  char *module = is_pass ? strstr(name, ",module=") : NULL;
  if (module) memcpy(module, "#", sizeof "#");
}

static uint32_t look_up(const char *text, size_t length) {
  char *name = strndup(text, length);
  if (!name) return 0;
  cut_numbers(name);
  cut_xla_serial(name);
  cut_xla_pass_module(name);
  const uint32_t id = gl_region_name(name);
  free(name);
  return id;
}

// Ids of names do not hold across a fork, so neither do hashes.
static u64 hash_of(const char *text, size_t length) {
  u64 hash = gpulog_term(gl_generation(), length);
  size_t done = 0;
  for (; done + sizeof(u64) <= length; done += sizeof(u64)) {
    u64 word;
    memcpy(&word, text + done, sizeof word);
    hash = gpulog_term(0, hash ^ word);
  }
  u64 last_word = 0;
  for (; done < length; done++) last_word = last_word << 8 | (unsigned char)text[done];
  return gpulog_term(0, hash ^ last_word);
}

uint32_t gl_range_name(const char *text) {
  const size_t length = length_without_pytorch_suffix(text);
  const u64 hash = hash_of(text, length);
  const u64 check = hash * GL_NAMES;
  u64 *place = &cache[hash >> (64 - CACHE_BITS)];
  const u64 cached = LOAD(*place);
  if ((cached & ~ID_MASK) == check) return cached & ID_MASK;

  const uint32_t id = look_up(text, length);
  if (id) STORE(*place, check | id);
  return id;
}
