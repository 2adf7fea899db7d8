// The GPU itself. Streams run side by side, and each runs its work in order. Work starts once it is
// queued and its stream is idle, and takes exactly its duration, however late anyone comes to look.
#include "driver.h"

#define POLL_INTERVAL (200 * MICROSECOND)

struct work *fake_hold(struct work *work) {
  work->references++;
  return work;
}

void fake_release(struct work *work) {
  if (!work) return;
  work->references--;
  if (work->references == 0) free(work);
}

// Returns work with one reference, which enqueue takes over.
struct work *new_work(const struct call *call, struct stream *stream, const struct work *plan) {
  struct work *work = fake_zeroed(sizeof *work);
  *work = *plan;
  work->stream = stream;
  work->correlation = call->correlation;
  work->references = 1;
  return work;
}

void enqueue(struct work *work) {
  struct stream *stream = work->stream;
  work->queued = fake_now();
  if (stream->last) {
    stream->last->next = work;
  } else {
    stream->first = work;
  }
  stream->last = work;
}

CUresult submit(const struct call *call, CUstream handle, const struct work *plan) {
  struct stream *stream;
  TRY(find_stream(call, handle, &stream));
  if (stream->capture) return capture_node(stream, plan);

  struct work *work = new_work(call, stream, plan);
  if (tracer) tracer->work_launched(work);
  enqueue(work);
  return CUDA_SUCCESS;
}

// Runs the work at the front of a stream as far as `now`, and reports whether it has ended.
static bool run(struct work *work, int64_t now) {
  struct stream *stream = work->stream;
  if (check_context(stream->context)) return true;

  work->start = work->queued > stream->idle_since ? work->queued : stream->idle_since;
  work->end = work->start + work->duration;
  if (work->end > now) return false;

  const CUresult result = work->effect ? work->effect(work) : CUDA_SUCCESS;
  if (result == CUDA_ERROR_NOT_READY) {
    work->duration = now - work->start;
    return false;
  }
  stream->context->fault = result;
  stream->idle_since = work->end;
  return true;
}

static void retire(struct work *work) {
  struct stream *stream = work->stream;
  stream->first = work->next;
  if (!stream->first) stream->last = NULL;

  if (work->overwrites) {
    work->overwrites->start = work->start;
    work->overwrites->end = work->end;
    fake_release(work->overwrites);
  }
  work->ended = true;
  fake_release(work);
}

void fake_advance(void) {
  const int64_t now = fake_now();
  for (struct stream *stream = streams; stream; stream = stream->next) {
    while (stream->first && run(stream->first, now)) retire(stream->first);
  }
}

void wait_for_work(struct work *work) {
  fake_hold(work);
  fake_advance();
  while (!work->ended) {
    fake_sleep(POLL_INTERVAL);
    fake_advance();
  }
  fake_release(work);
}
