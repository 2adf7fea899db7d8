// Capturing a stream's work into a graph.
#include <pthread.h>

#include "driver.h"

struct capture {
  struct CUgraph_st graph;
  unsigned mode;
  pthread_t thread;
  bool invalidated;
  CUgraphNode last;
};

static __thread unsigned thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUresult capture_node(struct stream *stream, const struct work *plan) {
  struct capture *capture = stream->capture;
  if (capture->invalidated) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  return add_node(&capture->graph, plan);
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

static CUresult begin_capture(const struct call *call, const cuStreamBeginCapture_v2_params *p) {
  struct stream *stream;
  TRY(find_stream(call, p->hStream, &stream));
  if (stream == stream->context->legacy_stream) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (stream->capture) return CUDA_ERROR_ILLEGAL_STATE;

  stream->capture = fake_zeroed(sizeof *stream->capture);
  stream->capture->graph.id = new_graph_id();
  stream->capture->mode = p->mode;
  stream->capture->thread = pthread_self();
  return CUDA_SUCCESS;
}

TWINS(cuStreamBeginCapture_v2, _ptsz, (CUstream handle, unsigned mode), NULL, begin_capture, handle, mode)

static CUresult end_capture(const struct call *call, const cuStreamEndCapture_params *p) {
  struct stream *stream;
  TRY(find_stream(call, p->hStream, &stream));
  struct capture *capture = stream->capture;
  if (!capture) return CUDA_ERROR_ILLEGAL_STATE;

  CUgraph graph = NULL;
  if (!capture->invalidated) {
    graph = fake_zeroed(sizeof *graph);
    *graph = capture->graph;
  }
  free(capture);
  stream->capture = NULL;
  *p->phGraph = graph;
  return graph ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

TWINS(cuStreamEndCapture, _ptsz, (CUstream handle, CUgraph *graph), NULL, end_capture, handle, graph)

// For the legacy stream, returns a blocking stream of its context that is capturing. Otherwise returns null.
static struct stream *implicit_capture(const struct stream *stream) {
  if (stream != stream->context->legacy_stream) return NULL;
  for (struct stream *other = streams; other; other = other->next) {
    if (other->context == stream->context && other->blocking && other->capture) return other;
  }
  return NULL;
}

CUresult check_no_implicit_capture(const struct stream *stream) {
  struct stream *capturing = implicit_capture(stream);
  if (!capturing) return CUDA_SUCCESS;
  invalidate_capture(capturing);
  return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}

static unsigned status_of(const struct stream *stream) {
  if (!stream->capture) return CU_STREAM_CAPTURE_STATUS_NONE;
  return stream->capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

CUresult cuStreamIsCapturing(CUstream handle, unsigned *status) {
  BEGIN(cuStreamIsCapturing, DRIVER);
  struct stream *stream;
  REQUIRE(find_stream(&call, handle, &stream));
  if (implicit_capture(stream)) return END(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  *status = status_of(stream);
  return END(CUDA_SUCCESS);
}

CUresult cuStreamGetCaptureInfo_v2(CUstream handle, unsigned *status, uint64_t *id, CUgraph *graph,
                                   const CUgraphNode **last, size_t *count) {
  BEGIN(cuStreamGetCaptureInfo_v2, DRIVER);
  struct stream *stream;
  REQUIRE(find_stream(&call, handle, &stream));
  if (implicit_capture(stream)) return END(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  *status = status_of(stream);
  if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return END(CUDA_SUCCESS);

  struct capture *capture = stream->capture;
  *count = capture->graph.count > 0;
  if (*count) capture->last = (CUgraphNode)&capture->graph.nodes[capture->graph.count - 1];
  *last = &capture->last;
  return END(CUDA_SUCCESS);
}
