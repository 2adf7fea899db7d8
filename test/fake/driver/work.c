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
  if (work->references > 0) return;
  free(work->own_bytes);
  free(work);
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

static void append(struct work *work) {
  struct stream *stream = work->stream;
  if (!work->queued) work->queued = fake_now();
  if (stream->last) {
    stream->last->next = work;
  } else {
    stream->first = work;
  }
  stream->last = work;
  stream->length++;
}

void order_after(struct stream *stream, struct work *earlier) {
  append(new_work(&(struct call){0}, stream, &(struct work){.kind = WAIT, .wait.work = fake_hold(earlier)}));
}

// The legacy stream waits for the blocking streams of its context, and they wait for it.
static void order_with_legacy_stream(struct stream *stream) {
  struct stream *legacy = stream->context->legacy_stream;
  if (stream->blocking && legacy->last) order_after(stream, legacy->last);
  if (stream != legacy) return;
  for (struct stream *other = streams; other; other = other->next) {
    if (other->context == stream->context && other->blocking && other->last) order_after(stream, other->last);
  }
}

// Copies to and from the host each have an engine, and all other work shares one.
static int engine_of(const struct work *work) {
  const uint8_t direction = work->kind == COPY ? work->copy.direction : 0;
  const bool with_host = direction == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD || direction == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
  return with_host ? direction : 0;
}

static void change_engine(struct work *work) {
  if (!is_traceable(work->kind) || engine_of(work) == work->stream->engine) return;
  work->stream->engine = engine_of(work);
  work->delay += fake_setting("driver.engine_change_ns", 0);
}

// Nobody looks while the host sleeps. A value that is stored meanwhile must not seem to have been there all along.
static void note_unmet_waits(struct stream *stream) {
  for (struct work *work = stream->first; work; work = work->next) {
    const bool is_unmet = work->kind == WAIT && work->effect && work->effect(work) == CUDA_ERROR_NOT_READY;
    if (is_unmet) work->wait.stood_still = true;
  }
}

void enqueue(struct work *work) {
  while (work->stream->length >= fake_setting("driver.queue_limit", INT64_MAX)) {
    note_unmet_waits(work->stream);
    fake_sleep(POLL_INTERVAL);
    fake_advance();
  }
  order_with_legacy_stream(work->stream);
  change_engine(work);
  if (!work->queued) work->queued = work->stream->host_returned;
  work->stream->host_returned = 0;
  append(work);
  fake_advance();  // so that a wait that has to stand still is seen to
}

static bool is_idle(const struct stream *stream) {
  for (const struct work *work = stream->first; work; work = work->next) {
    if (is_traceable(work->kind)) return false;
  }
  return true;
}

CUresult prepare_launch(struct stream *stream) {
  TRY(check_no_implicit_capture(stream));
  const int64_t host_time = fake_setting("driver.idle_launch_us", 0) * MICROSECOND;
  if (!host_time || !is_idle(stream)) return CUDA_SUCCESS;

  // The GPU goes on meanwhile, and notices if another thread ends a wait.
  for (int64_t left = host_time; left > 0; left -= POLL_INTERVAL) {
    fake_sleep(left < POLL_INTERVAL ? left : POLL_INTERVAL);
    fake_advance();
  }
  return CUDA_SUCCESS;
}

CUresult submit(const struct call *call, CUstream handle, const struct work *plan) {
  struct stream *stream;
  TRY(find_stream(call, handle, &stream));
  if (stream->capture) return capture_node(stream, plan);
  TRY(is_traceable(plan->kind) ? prepare_launch(stream) : check_no_implicit_capture(stream));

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
  work->start += work->delay;
  const struct work *awaited = work->wait.work;
  if (awaited && !awaited->ended) return false;
  if (awaited && awaited->end > work->start) work->start = awaited->end;
  work->end = work->start + work->duration;
  if (work->end > now) return false;

  const CUresult result = work->effect ? work->effect(work) : CUDA_SUCCESS;
  if (result == CUDA_ERROR_NOT_READY) {
    work->duration = now - work->start;
    work->wait.stood_still = work->kind == WAIT;
    return false;
  }
  if (work->wait.stood_still) work->end = fake_now();  // the host may have stored the value only just now
  stream->context->fault = result;
  stream->idle_since = work->end;
  return true;
}

static void retire(struct work *work) {
  struct stream *stream = work->stream;
  stream->first = work->next;
  if (!stream->first) stream->last = NULL;
  stream->length--;
  fake_release(work->wait.work);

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
  // Work that ends may let a stream go on that was looked at before.
  for (bool progressed = true; progressed;) {
    progressed = false;
    for (struct stream *stream = streams; stream; stream = stream->next) {
      while (stream->first && run(stream->first, now)) {
        retire(stream->first);
        progressed = true;
      }
    }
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
