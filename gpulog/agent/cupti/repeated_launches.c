// Recognises a launch of a kernel that is like an earlier one, and sends it the short way (launch/repeats.c).
// It is the first thing that any driver call's callback does.
#include "cupti/private.h"

// CUPTI keeps a word for each call. That of a repeat has this above its ids, unlike a guest's pointer or time.
#define REPEAT_MARK (0xc5e7a9d3ULL << 32)
#define MARK_BITS (~0ULL << 32)

static struct {
  bool allowed;
  bool guest_listens;
} state GL_STATE;

void gl_repeats_allow(bool allowed) { (void)EXCHANGE(state.allowed, allowed); }
void gl_launches_share(void) { (void)EXCHANGE(state.guest_listens, true); }

static inline u64 stream_key(uint32_t id, const void *stream) {
  const bool null_is_own = id == CALL_KERNEL_PTSZ || id == CALL_CONFIGURED_KERNEL_PTSZ;
  return gl_stream_key(!stream && null_is_own ? (void *)CUDA_PER_THREAD_STREAM : stream);
}

static inline u64 hash_kernel(u64 call, const void *function, const struct launch_shape *shape, u64 stream) {
  u64 hash = gl_combine(gl_combine(call, (uintptr_t)function), stream);
  hash = gl_combine(hash, shape->grid[0] | (u64)shape->grid[1] << 32);
  hash = gl_combine(hash, shape->grid[2] | (u64)shape->shared << 32);
  return gl_hash(hash ^ (shape->block[0] | (u64)shape->block[1] << 16 | (u64)shape->block[2] << 32));
}

static bool is_configured(uint32_t id) { return id == CALL_CONFIGURED_KERNEL || id == CALL_CONFIGURED_KERNEL_PTSZ; }
static bool can_repeat(uint32_t id) { return id == CALL_KERNEL || id == CALL_KERNEL_PTSZ || is_configured(id); }

// Returns 0 for a call that will fail.
static inline u64 repeat_key(uint32_t id, const struct driver_call *call) {
  const u64 ids = gl_hash(id | (u64)call->context_id << 32);
  if (!is_configured(id)) {
    const struct kernel_parameters *kernel = call->parameters;
    return hash_kernel(ids, kernel->function, &kernel->shape, stream_key(id, kernel->stream));
  }
  const struct configured_parameters *kernel = call->parameters;
  const struct launch_configuration *configuration = kernel->configuration;
  if (!configuration) return 0;
  return hash_kernel(ids, kernel->function, &configuration->shape, stream_key(id, configuration->stream));
}

void gl_repeats_learn(uint32_t id, const struct driver_call *call, struct gl_stratum *stratum,
                      struct gl_stream *stream) {
  if (can_repeat(id)) gl_repeat_remember(repeat_key(id, call), stratum, stream);
}

static inline bool begin_repeat(uint32_t id, const struct driver_call *call) {
  const bool possible = LOAD(state.allowed) && !LOAD(state.guest_listens) && !LOAD(gl_captures_under_way);
  const u64 key = possible ? repeat_key(id, call) : 0;
  const uint32_t ids = key ? gl_repeat_begin(key) : 0;
  *call->kept = ids ? REPEAT_MARK | ids : 0;
  return ids;
}

// A guest that began to listen during the call sees neither its entry nor its return.
static inline bool end_repeat(const struct driver_call *call) {
  if ((*call->kept & MARK_BITS) != REPEAT_MARK) return false;
  gl_repeat_end((uint32_t)*call->kept, *call->result);
  return true;
}

GL_HOT bool gl_on_repeated_launch(uint32_t id, const struct driver_call *call) {
  if (!can_repeat(id)) return false;
  return call->site == CALL_ENTERING ? begin_repeat(id, call) : end_repeat(call);
}
