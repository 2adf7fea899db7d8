// The client's buffers. CUPTI's own thread hands one back once it is full and its work has ended;
// any other waits for a flush.
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "cupti.h"

// A record that still lacks its times.
struct pending {
  uint8_t *record;
  struct work *first, *last;
  struct pending *next;
};

struct buffer {
  uint8_t *bytes;
  size_t size, used, records, most_records;
  bool full;
  pid_t thread;  // 0 if all threads share it
  uint64_t serial;
  struct pending *pending;  // the newest first
  struct buffer *older, *newer;
};

enum delivery { FULL_AND_ENDED, ENDED, ALL };

static struct buffer_callbacks client;
static struct buffer *oldest, *newest;
static uint64_t buffers_taken;
static size_t dropped;

static bool has_client(void) { return client.request || client.request_v2; }

// Returns null if the client refuses.
static struct buffer *request_buffer(pid_t thread) {
  const struct buffer_callbacks callbacks = client;
  struct buffer given = {.thread = thread};
  if (callbacks.request) {
    OUTSIDE_LOCK(callbacks.request(&given.bytes, &given.size, &given.most_records));
  } else {
    CUpti_BufferCallbackRequestInfo info = {.structSize = sizeof info};
    OUTSIDE_LOCK(callbacks.request_v2(&given.bytes, &given.size, &given.most_records, &info));
  }
  if (!given.bytes && version() < VERSION_12_9) fake_crash("a buffer was refused, which crashes CUPTI before 12.9");
  if (!given.bytes) return NULL;
  if ((uintptr_t)given.bytes % sizeof(uint64_t)) fake_crash("a buffer is not aligned");

  struct buffer *buffer = fake_zeroed(sizeof *buffer);
  *buffer = given;
  buffer->most_records = (size_t)fake_setting("cupti.records_per_buffer", (int64_t)given.most_records);
  buffer->serial = ++buffers_taken;
  buffer->older = newest;
  if (newest) newest->newer = buffer;
  if (!oldest) oldest = buffer;
  newest = buffer;
  return buffer;
}

// A buffer that lacks the room is full from then on.
static bool has_room(struct buffer *buffer, size_t bytes) {
  if (!buffer) return false;
  if (buffer->used + bytes > buffer->size) buffer->full = true;
  return !buffer->full;
}

// Returns null if the record has to be dropped.
static struct buffer *buffer_for(size_t bytes) {
  const int64_t to_drop = fake_setting("cupti.drop", 0);
  if (to_drop) {
    fake_set("cupti.drop", to_drop - 1);
    return NULL;
  }
  if (!has_client()) return NULL;

  const pid_t thread = buffers_are_per_thread() ? gettid() : 0;
  struct buffer *buffer = newest;
  while (buffer && buffer->thread != thread) buffer = buffer->older;
  if (has_room(buffer, bytes)) return buffer;

  buffer = request_buffer(thread);
  return has_room(buffer, bytes) ? buffer : NULL;
}

void add_record(const void *record, struct work *first, struct work *last) {
  const size_t bytes = record_size(record);
  struct buffer *buffer = buffer_for(bytes);
  if (!buffer) {
    dropped++;
    return;
  }
  uint8_t *place = buffer->bytes + buffer->used;
  memcpy(place, record, bytes);
  buffer->used += bytes;
  buffer->records++;
  buffer->full = buffer->records == buffer->most_records;
  if (!first) return;

  struct pending *pending = fake_zeroed(sizeof *pending);
  *pending = (struct pending){place, fake_hold(first), fake_hold(last), buffer->pending};
  buffer->pending = pending;
}

static bool is_due(const struct buffer *buffer, enum delivery delivery) {
  if (delivery == ALL) return true;
  if (delivery == FULL_AND_ENDED && !buffer->full) return false;
  for (const struct pending *pending = buffer->pending; pending; pending = pending->next) {
    if (!pending->last->ended) return false;
  }
  return true;
}

// Takes the oldest buffer that is due off the list, if its serial number is at most `last_serial`.
static struct buffer *take_due(enum delivery delivery, uint64_t last_serial) {
  struct buffer *buffer = oldest;
  while (buffer && !is_due(buffer, delivery)) buffer = buffer->newer;
  if (!buffer || buffer->serial > last_serial) return NULL;
  if (buffer->older) buffer->older->newer = buffer->newer;
  if (buffer->newer) buffer->newer->older = buffer->older;
  if (buffer == oldest) oldest = buffer->newer;
  if (buffer == newest) newest = buffer->older;
  return buffer;
}

// Work keeps its times of zero if it has not ended, or if any kernel in its context has faulted.
static void fill_in_times(struct buffer *buffer) {
  const struct conversion conversion = measure_conversion();
  while (buffer->pending) {
    struct pending *pending = buffer->pending;
    const struct work *first = pending->first;
    const struct work *last = pending->last;
    const bool timed = last->ended && !last->stream->context->fault && first->queued >= conversion.valid_since;
    if (timed) set_times(pending->record, convert(&conversion, first->start), convert(&conversion, last->end));

    buffer->pending = pending->next;
    fake_release(pending->first);
    fake_release(pending->last);
    free(pending);
  }
}

// A buffer goes to the callback that is registered now, whichever gave it.
static void hand_over(struct buffer *buffer) {
  fill_in_times(buffer);
  const struct buffer_callbacks callbacks = client;
  if (callbacks.complete) {
    OUTSIDE_LOCK(callbacks.complete(NULL, 0, buffer->bytes, buffer->size, buffer->used));
  } else if (callbacks.complete_v2) {
    CUpti_BufferCallbackCompleteInfo info = {.structSize = sizeof info, .threadId = (uint64_t)buffer->thread};
    OUTSIDE_LOCK(callbacks.complete_v2(buffer->bytes, buffer->size, buffer->used, &info));
  }
  free(buffer);
}

// One thread delivers at a time, so that a flush returns only after all that was due has arrived.
static void deliver(enum delivery delivery) {
  static bool busy;
  static __thread bool delivering;
  const bool outermost = !delivering;
  while (outermost && busy) fake_sleep(100 * MICROSECOND);
  busy = true;
  delivering = true;

  fake_advance();
  const uint64_t last_serial = buffers_taken;
  for (;;) {
    struct buffer *buffer = take_due(delivery, last_serial);
    if (!buffer) break;
    hand_over(buffer);
  }

  busy = !outermost;
  delivering = !outermost;
}

static void *deliver_full_buffers(void *unused) {
  fake_lock();
  for (;;) {
    fake_sleep(5 * MILLISECOND);
    deliver(FULL_AND_ENDED);
  }
  return NULL;
}

void start_thread_once(void) {
  static bool started;
  if (started) return;
  started = true;

  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  if (pthread_create(&thread, NULL, deliver_full_buffers, NULL)) fake_crash("cannot start a thread");
  pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void register_buffer_callbacks(struct buffer_callbacks callbacks) {
  client = callbacks;
  start_thread_once();
}

void reset_buffers(void) {
  client = (struct buffer_callbacks){0};
  dropped = 0;
  deliver(ALL);  // to nobody
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  ENTER();
  if (!request || !complete) return CUPTI_ERROR_INVALID_PARAMETER;
  register_buffer_callbacks((struct buffer_callbacks){.request = request, .complete = complete});
  return CUPTI_SUCCESS;
}

// It succeeds even if no callbacks are registered, whatever the header says.
static CUptiResult flush(uint32_t flags) {
  deliver(flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? ALL : ENDED);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  ENTER();
  return flush(flags);
}

CUptiResult cuptiActivityFlush(CUcontext context, uint32_t stream, uint32_t flags) {
  ENTER();
  return flush(flags);
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
  ENTER();
  if (!count) return CUPTI_ERROR_INVALID_PARAMETER;
  *count = dropped;
  dropped = 0;
  return CUPTI_SUCCESS;
}
