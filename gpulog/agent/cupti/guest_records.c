// CUPTI has one pair of buffer callbacks, so ours stay, and a guest gets copies of the records that it asked for.
//
// One of the guest's buffers is kept in hand while it records, because PyTorch flushes only if it has
// one out. A thread borrows that buffer to fill it, so that the guest's callbacks run under no lock.
#include "cupti/private.h"

// Stands in a set for the kinds that have no bit of their own.
#define OTHER_KINDS KIND(0)
#define BORROWER_PATIENCE SECOND

struct buffer {
  uint8_t *data;  // null if there is none
  size_t size;
  size_t used;
  cupti_complete_fn complete;  // of the guest that it came from
};

static struct {
  struct gl_lock lock;  // guards the next three
  cupti_request_fn request;
  cupti_complete_fn complete;
  struct buffer in_hand;

  int borrowers;
  u64 enabled_kinds;
  u64 wanted_kinds;  // those that have been on since the guest's last flush
  size_t dropped;    // since the guest last asked
} state GL_STATE;

static __thread int own_borrowings;
static __thread int callback_depth;

bool gl_guest_recording(void) { return LOAD(state.wanted_kinds); }
bool gl_guest_in_callback(void) { return callback_depth > 0; }
void gl_guest_add_dropped(size_t records) { ADD(state.dropped, records); }
size_t gl_guest_take_dropped(void) { return EXCHANGE(state.dropped, 0); }

static cupti_request_fn current_callbacks(cupti_complete_fn *complete) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return NULL;
  *complete = state.complete;
  return state.request;
}

static struct buffer request_buffer(void) {
  struct buffer buffer = {0};
  const cupti_request_fn request = current_callbacks(&buffer.complete);
  if (!request) return buffer;
  size_t most_records;
  gl_assert_unlocked();
  callback_depth++;
  request(&buffer.data, &buffer.size, &most_records);
  callback_depth--;
  return buffer;
}

static void complete_buffer(struct buffer buffer) {
  if (!buffer.data) return;
  gl_assert_unlocked();
  callback_depth++;
  buffer.complete(NULL, 0, buffer.data, buffer.size, buffer.used);
  callback_depth--;
}

// Puts a buffer in hand, and returns the one that was there.
static struct buffer swap_in_hand(struct buffer buffer) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return buffer;
  const struct buffer previous = state.in_hand;
  state.in_hand = buffer;
  return previous;
}

static struct buffer borrow(void) {
  own_borrowings++;
  ADD(state.borrowers, 1);
  return swap_in_hand((struct buffer){0});
}

// If another thread has put a buffer in hand meanwhile, the guest gets that one back.
static void give_back(struct buffer buffer) {
  if (buffer.data) complete_buffer(swap_in_hand(buffer));
  ADD(state.borrowers, -1);
  own_borrowings--;
}

static void keep_one_in_hand(void) {
  // A borrower further up this thread's stack will see to it.
  if (!gl_guest_recording() || own_borrowings) return;
  const struct buffer buffer = borrow();
  give_back(buffer.data ? buffer : request_buffer());
}

// Reports whether the callbacks are those of another guest than before.
static bool replace_callbacks(cupti_request_fn request, cupti_complete_fn complete) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return false;
  const bool changed = complete != state.complete;
  state.request = request;
  state.complete = complete;
  return changed;
}

void gl_guest_set_callbacks(cupti_request_fn request, cupti_complete_fn complete) {
  if (replace_callbacks(request, complete)) complete_buffer(swap_in_hand((struct buffer){0}));
  keep_one_in_hand();
}

void gl_guest_note_kind(uint32_t kind, bool on) {
  const u64 bit = kind < KINDS_IN_A_SET ? KIND(kind) : OTHER_KINDS;
  if (on) {
    SET_BITS(state.enabled_kinds, bit);
    SET_BITS(state.wanted_kinds, bit);
  } else {
    CLEAR_BITS(state.enabled_kinds, bit);
  }
  keep_one_in_hand();
}

void gl_guest_note_all_kinds_off(void) { STORE(state.enabled_kinds, 0); }

// A kind that we never ask for can only be the guest's.
static bool is_for_guest(const uint8_t *record) {
  const uint32_t kind = *(const uint32_t *)record;
  if (kind >= KINDS_IN_A_SET) return true;
  const u64 only_ours = OUR_KINDS & ~LOAD(state.wanted_kinds);
  return !(only_ours & KIND(kind));
}

static bool has_room(const struct buffer *buffer, size_t bytes) {
  return buffer->data && buffer->used + bytes <= buffer->size;
}

static void append(struct buffer *buffer, const uint8_t *record, size_t bytes) {
  if (!has_room(buffer, bytes)) {
    complete_buffer(*buffer);
    *buffer = request_buffer();
  }
  if (!has_room(buffer, bytes)) {  // the guest declines more
    gl_guest_add_dropped(1);
    return;
  }
  memcpy(buffer->data + buffer->used, record, bytes);
  buffer->used += bytes;
}

// Returns null after the last record.
static uint8_t *next_record(uint8_t *records, size_t valid, void *record) {
  return gl_cupti()->ActivityGetNextRecord(records, valid, &record) ? NULL : record;
}

void gl_guest_forward(uint8_t *records, size_t valid) {
  if (!gl_guest_recording()) return;
  struct buffer buffer = borrow();
  uint8_t *record = next_record(records, valid, NULL);
  while (record) {
    uint8_t *next = next_record(records, valid, record);
    const uint8_t *end = next ? next : records + valid;
    if (is_for_guest(record)) append(&buffer, record, (size_t)(end - record));
    record = next;
  }
  give_back(buffer);
}

void gl_guest_deliver(void) {
  // Another thread may still be copying records that the guest expects from this flush.
  const int64_t deadline = gl_monotonic_clock() + BORROWER_PATIENCE;
  while (LOAD(state.borrowers) > own_borrowings && gl_monotonic_clock() < deadline) usleep(100);

  complete_buffer(swap_in_hand((struct buffer){0}));
  // A flush from inside a callback leaves records that are still to be copied.
  if (!gl_guest_in_callback()) STORE(state.wanted_kinds, LOAD(state.enabled_kinds));
  keep_one_in_hand();
}
