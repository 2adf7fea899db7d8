// Capturing a stream's work into a graph.
#include <pthread.h>

#include "driver.h"

struct capture {
  struct CUgraph_st graph;
  unsigned mode;
  pthread_t thread;
  bool invalidated;
};

static __thread unsigned thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUresult capture_node(struct stream *stream, const struct work *plan) {
  struct capture *capture = stream->capture;
  if (capture->invalidated) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  if (capture->graph.count == MOST_NODES) fake_crash("a graph has too many nodes for the fake");
  capture->graph.nodes[capture->graph.count++] = *plan;
  return CUDA_SUCCESS;
}

CUresult invalidate_capture(struct stream *stream) {
  stream->capture->invalidated = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

static bool restricts_this_thread(const struct capture *capture) {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return false;
  if (pthread_equal(capture->thread, pthread_self())) return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
  return thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult check_no_capture(void) {
  for (struct stream *stream = streams; stream; stream = stream->next) {
    if (stream->capture && restricts_this_thread(stream->capture)) return invalidate_capture(stream);
  }
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(unsigned *mode) {
  BEGIN(cuThreadExchangeStreamCaptureMode, NOTHING);
  const unsigned before = thread_mode;
  thread_mode = *mode;
  *mode = before;
  return END(CUDA_SUCCESS);
}

CUresult cuStreamBeginCapture_v2(CUstream handle, unsigned mode) {
  BEGIN(cuStreamBeginCapture_v2, DRIVER);
  struct stream *stream;
  REQUIRE(find_stream(&call, handle, &stream));
  if (stream == stream->context->default_stream) return END(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  if (stream->capture) return END(CUDA_ERROR_ILLEGAL_STATE);

  stream->capture = fake_zeroed(sizeof *stream->capture);
  stream->capture->mode = mode;
  stream->capture->thread = pthread_self();
  return END(CUDA_SUCCESS);
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
  BEGIN(cuStreamEndCapture, DRIVER);
  struct stream *stream;
  REQUIRE(find_stream(&call, handle, &stream));
  struct capture *capture = stream->capture;
  if (!capture) return END(CUDA_ERROR_ILLEGAL_STATE);

  *graph = NULL;
  if (!capture->invalidated) {
    *graph = fake_zeroed(sizeof **graph);
    **graph = capture->graph;
  }
  free(capture);
  stream->capture = NULL;
  return END(*graph ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

static bool a_blocking_stream_captures(const struct context *context) {
  for (const struct stream *stream = streams; stream; stream = stream->next) {
    if (stream->context == context && stream->blocking && stream->capture) return true;
  }
  return false;
}

CUresult cuStreamIsCapturing(CUstream handle, unsigned *status) {
  BEGIN(cuStreamIsCapturing, DRIVER);
  struct stream *stream;
  REQUIRE(find_stream(&call, handle, &stream));
  const bool is_default = stream == stream->context->default_stream;
  if (is_default && a_blocking_stream_captures(stream->context)) return END(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);

  if (!stream->capture) {
    *status = CU_STREAM_CAPTURE_STATUS_NONE;
  } else if (stream->capture->invalidated) {
    *status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
  } else {
    *status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
  }
  return END(CUDA_SUCCESS);
}
