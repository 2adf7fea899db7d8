// Events. Recording one queues a marker, which takes no time unless the script says so.
#include "driver.h"

struct CUevent_st {
  struct context *context;
  struct work *marker;  // null until it is recorded
  bool timed;
  bool captured;  // it was last recorded in a capture, and so has no time
  CUevent next;
};

static CUevent events;  // all that there have been

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  BEGIN(cuEventCreate, CONTEXT);
  *event = fake_zeroed(sizeof **event);
  **event = (struct CUevent_st){.context = call.context, .timed = !(flags & CU_EVENT_DISABLE_TIMING), .next = events};
  events = *event;
  return END(CUDA_SUCCESS);
}

static void forget_marker(CUevent event) {
  fake_release(event->marker);
  event->marker = NULL;
}

CUresult cuEventDestroy_v2(CUevent event) {
  BEGIN(cuEventDestroy_v2, DRIVER);
  REQUIRE(check_context(event->context));
  forget_marker(event);
  event->context = NULL;
  return END(CUDA_SUCCESS);
}

CUresult cuEventRecord(CUevent event, CUstream handle) {
  BEGIN(cuEventRecord, DRIVER);
  struct stream *stream;
  REQUIRE(find_stream(&call, handle, &stream));
  if (event->context != stream->context) return END(CUDA_ERROR_INVALID_HANDLE);

  forget_marker(event);
  event->captured = stream->capture != NULL;
  const struct work plan = {.kind = MARKER, .duration = event->timed ? fake_setting("driver.event_ns", 0) : 0};
  if (event->captured) return END(capture_node(stream, &plan));
  REQUIRE(check_no_implicit_capture(stream));

  struct work *marker = new_work(&call, stream, &plan);
  event->marker = fake_hold(marker);
  enqueue(marker);
  return END(CUDA_SUCCESS);
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags) {
  BEGIN(cuStreamWaitEvent, DRIVER);
  struct stream *stream;
  REQUIRE(find_stream(&call, handle, &stream));
  if (stream->capture || event->captured) fake_crash("the fake has no graphs that branch");
  if (event->marker) order_after(stream, event->marker);
  return END(CUDA_SUCCESS);
}

static CUresult status(CUevent event) {
  TRY(check_context(event->context));
  if (event->captured) return CUDA_ERROR_CAPTURED_EVENT;
  const bool waiting = event->marker && !event->marker->ended;
  return waiting ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  BEGIN(cuEventQuery, DRIVER);
  REQUIRE(check_no_capture());
  return END(status(event));
}

CUresult cuEventSynchronize(CUevent event) {
  BEGIN(cuEventSynchronize, DRIVER);
  REQUIRE(check_no_capture());
  if (event->marker) wait_for_work(event->marker);
  return END(status(event));
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  BEGIN(cuEventElapsedTime, DRIVER);
  REQUIRE(check_no_capture());
  REQUIRE(status(start));
  REQUIRE(status(end));
  if (!start->marker || !end->marker || !start->timed || !end->timed) return END(CUDA_ERROR_INVALID_HANDLE);
  *milliseconds = (float)((double)(end->marker->end - start->marker->end) / MILLISECOND);
  return END(CUDA_SUCCESS);
}
