// Starts kernel timers when the driver injects the library, and decides what CUPTI records.
#include "cupti.h"

struct gl_cupti cupti;
bool gl_cupti_on, gl_all_nodes;

enum { FLUSH_MS = 400, SAMPLING_TICK_MS = 5, ANCHOR_MS = 200 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;  // guards the rest
static u64 enabled, guest_kinds;
static bool paused, tracing_nodes, regions_used, silent, whole_graphs, deferred;
static unsigned instantiating;  // calls under way

static u64 our_kinds(void) {
  if (!gl_cupti_on) return 0;
  u64 kinds = KIND(ACT_MEMORY);  // even when paused, or the gauges would drift
  // Timing graphs as a whole hides their nodes, from a guest too. But CUPTI crashes on doing it for a
  // graph that was instantiated without it.
  if (!LOAD(gl_all_nodes) && (instantiating || !(paused || silent || tracing_nodes || guest_kinds)))
    kinds |= KIND(ACT_GRAPH);
  if (paused || silent) return kinds;
  kinds |= KIND(ACT_KERNEL) | KIND(ACT_MEMCPY) | KIND(ACT_MEMSET) | KIND(ACT_PEER_COPY);
  if (regions_used) kinds |= KIND(ACT_EXTERNAL) | KIND(ACT_RUNTIME) | KIND(ACT_DRIVER);
  return kinds;
}

// Brings CUPTI in line with what we and the guest want, and returns its result for kind `watched`.
// If launches do not let up, only a change that a guest waits for is made, and the rest by a later tick.
static int try_to_apply(uint32_t watched, int tries) {
  u64 wanted = our_kinds() | guest_kinds;
  const bool held = wanted != enabled && gl_graphs_hold(tries);
  const u64 fixed = held ? 0 : watched ? KIND(ACT_GRAPH) : ~0ULL;
  deferred = (wanted ^ enabled) & fixed;
  wanted = (wanted & ~fixed) | (enabled & fixed);
  int result = 0;
  for (uint32_t kind = 0; kind < 64; kind++) {
    if (enabled & ~wanted & KIND(kind) && !cupti.ActivityDisable(kind)) enabled &= ~KIND(kind);
  }
  for (uint32_t kind = 0; kind < 64; kind++) {
    if (!(wanted & ~enabled & KIND(kind))) continue;
    int error = cupti.ActivityEnable(kind);
    if (!error) enabled |= KIND(kind);
    if (kind == watched) result = error;
  }
  STORE(whole_graphs, (enabled & KIND(ACT_GRAPH)) != 0);
  if (held) gl_graphs_release(enabled & KIND(ACT_KERNEL) && !whole_graphs);
  if (gl_cupti_on) STORE(gl_log.header->capture, paused ? GL_PAUSED : GL_CAPTURING);
  return result;
}

static int apply(uint32_t watched) { return try_to_apply(watched, 100); }

void gl_graph_instantiating(const struct api_call *call) {
  const bool entering = call->site != API_EXIT;
  if (!LOAD(gl_cupti_on)) return;
  HOLD(mutex);
  if (entering || instantiating) instantiating += entering ? 1 : -1;
  apply(0);
}

// The last resort, for a call that we do not know or a change that came too late. The driver may hold locks here.
void gl_graph_instantiated(uint32_t call, const void *info) {
  (void)call, (void)info;
  if (LOAD(whole_graphs) || __atomic_exchange_n(&gl_all_nodes, true, __ATOMIC_ACQ_REL)) return;
  gl_say("a CUDA graph cannot be timed as a whole, so all nodes are traced from now on, which costs more");
}

static void yield(void) {
  if (!gl_cupti_on) return;
  STORE(gl_cupti_on, false);
  apply(0);
  gl_callbacks_stop();
  STORE(gl_log.header->capture, GL_YIELDED);
  gl_say("another tool needs CUPTI to itself, so kernel timers have stopped in this process");
}

void gl_cupti_yield(void) {
  HOLD(mutex);
  yield();
  cupti.ActivityFlushAll(FLUSH_FORCED);
}

int gl_cupti_guest_kind(uint32_t kind, bool on) {
  enum { NOT_COMPATIBLE = 14, SERIAL_KERNEL = 3 };
  if (kind >= 64) return on ? cupti.ActivityEnable(kind) : cupti.ActivityDisable(kind);
  HOLD(mutex);
  guest_kinds = on ? guest_kinds | KIND(kind) : guest_kinds & ~KIND(kind);
  int error = apply(kind);
  if (error == NOT_COMPATIBLE && kind == SERIAL_KERNEL) {
    yield();
    error = apply(kind);
  }
  if (error) guest_kinds &= ~KIND(kind);
  return error;
}

// Gives the work that is under way up to a second to finish, and takes its records. A guest must
// not get them, and CUPTI cannot convert their times once its clock has changed.
void gl_cupti_settle(void) {
  const int64_t deadline = gl_clock(CLOCK_MONOTONIC) + 1000 * MS;
  while (!cupti.ActivityFlushAll(0) && gl_buffers_out && gl_clock(CLOCK_MONOTONIC) < deadline) usleep(500);
}

int gl_cupti_change_clock(clock_fn clock) {
  HOLD(mutex);
  gl_cupti_settle();
  silent = true;
  apply(0);
  cupti.ActivityFlushAll(FLUSH_FORCED);
  gl_guest_calibrate(clock);
  int error = cupti.ActivityRegisterTimestampCallback(clock);
  silent = false;
  apply(0);
  return error;
}

void gpulog_pause(int pause) {
  HOLD(mutex);
  paused = pause;
  if (gl_cupti_on) apply(0);
}

// Tells CUPTI the region that this thread's launches belong to. That takes a record of every API
// call, so it is off until the first region.
void gl_cupti_region(u64 id) {
  static __thread bool pushed;
  if (!LOAD(regions_used)) {
    HOLD(mutex);
    STORE(regions_used, true);
    apply(0);
  }
  if (pushed) cupti.ActivityPopExternalCorrelationId(OUR_EXTERNAL_KIND, &(u64){0});
  pushed = id && !cupti.ActivityPushExternalCorrelationId(OUR_EXTERNAL_KIND, id);
}

uint32_t gl_cupti_context(void *context) {
  uint32_t id = 0;
  if (LOAD(gl_cupti_on)) cupti.GetContextId(context, &id);
  return id;
}

uint32_t gl_cupti_stream(void *context, void *stream) {
  uint32_t id = 0;
  if (LOAD(gl_cupti_on)) cupti.GetStreamIdEx(context, stream, 0, &id);
  return id;
}

static bool due(int64_t *last, int64_t now, int ms) {
  if (now - *last < ms * MS) return false;
  *last = now;
  return true;
}

int gl_cupti_tick(void) {
  static int64_t flushed, anchored;
  if (!LOAD(gl_cupti_on)) return GL_IDLE_MS;
  uint32_t request = __atomic_exchange_n(&gl_log.header->pause, 0, __ATOMIC_ACQ_REL);
  if (request) gpulog_pause(request == 2);
  gl_describe_devices();
  const int64_t now = gl_clock(CLOCK_MONOTONIC);
  if (due(&flushed, now, LOAD(tracing_nodes) ? 2 * FLUSH_MS : FLUSH_MS)) {  // a flush would lengthen the sample
    gl_guest_calibrate(NULL);
    cupti.ActivityFlushAll(0);  // CUPTI itself hands over only full buffers
    gl_memory_report();
  }
  bool alone;
  {
    HOLD(mutex);
    alone = !guest_kinds && !paused;
    if (!LOAD(gl_all_nodes) && (alone || tracing_nodes) && gl_graphs_sample(tracing_nodes, now) != tracing_nodes) {
      STORE(tracing_nodes, !tracing_nodes);
      deferred = true;
    }
    if (deferred) try_to_apply(0, 1);
  }
  if (alone && gl_graphs_in_use(now) && due(&anchored, now, ANCHOR_MS)) gl_device_anchor();
  return LOAD(tracing_nodes) ? SAMPLING_TICK_MS : GL_IDLE_MS;
}

void gl_cupti_finish(void) {
  if (!LOAD(gl_cupti_on)) return;
  gl_describe_devices();
  gl_guest_calibrate(NULL);
  cupti.ActivityFlushAll(FLUSH_FORCED);
  gl_memory_report();
}

// A child cannot use its parent's CUDA, and CUPTI's own thread is gone.
void gl_cupti_forked(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  gl_cupti_on = false;
}

// Returns the name of an NVIDIA tool that runs this process, or null.
static const char *other_tool(void) {
  static const char *const tools[][2] = {
      {"NV_COMPUTE_PROFILER_PERFWORKS_DIR", "Nsight Compute"},
      {"NV_SANITIZER_INJECTION_PORT_BASE", "compute-sanitizer"},
      {"NSYS_PROFILING_SESSION_ID", "Nsight Systems"},
  };
  for (size_t i = 0; i < COUNT(tools); i++) {
    if (gl_env(tools[i][0])) return tools[i][1];
  }
  return NULL;
}

static uint32_t attach(void) {
#define S(name) \
  { "cupti" #name, (void *)&cupti.name }
  static const struct gl_symbol needed[] = {
      S(ActivityRegisterCallbacks),
      S(ActivityRegisterTimestampCallback),
      S(ActivityEnable),
      S(ActivityDisable),
      S(ActivityFlushAll),
      S(ActivityGetNextRecord),
      S(ActivityGetNumDroppedRecords),
      S(ActivityPushExternalCorrelationId),
      S(ActivityPopExternalCorrelationId),
      S(GetContextId),
      S(GetResultString),
      S(Finalize),
      S(Subscribe),
      S(Unsubscribe),
      S(EnableCallback),
      S(EnableDomain),
      S(EnableAllDomains),
      S(GetStreamIdEx),
  };
  static const struct gl_symbol later[] = {S(Subscribe_v2), S(ActivityRegisterCallbacks_v2)};
  static const char *const graphs[] = {"sampled", "nodes", NULL}, *const timers[] = {"on", "paused", "off", NULL};
  enum { TIMERS_ON, TIMERS_PAUSED, TIMERS_OFF, MULTIPLE_SUBSCRIBERS = 39 };

  const int mode = gl_choice("GPULOG_TIMERS", TIMERS_ON, timers);
  if (mode == TIMERS_OFF) return GL_NOT_ATTACHED;
  if (other_tool()) {
    gl_say("%s runs this process, so kernel timers are off", other_tool());
    return GL_YIELDED;
  }
  void *library = gl_driver() ? gl_find_cupti() : NULL;
  if (!library || gl_bind(library, needed, COUNT(needed))) {
    gl_say(
        "found no CUPTI for CUDA 12 or 13, so kernels are not timed: install nvidia-cuda-cupti or the CUDA toolkit, or "
        "set GPULOG_CUPTI to the path of libcupti.so");
    return GL_UNAVAILABLE;
  }
  gl_bind(library, later, COUNT(later));
  if (!gl_guest_hook(library)) {
    gl_say(
        "cannot share CUPTI with profilers in this process (%m), so kernels are not timed: let it change the "
        "protection of its own memory");
    return GL_UNAVAILABLE;
  }
  HOLD(mutex);
  gl_all_nodes = gl_choice("GPULOG_GRAPHS", 0, graphs);
  int error = cupti.ActivityRegisterCallbacks(gl_buffer_requested, gl_buffer_completed);
  if (!error) {
    paused |= mode == TIMERS_PAUSED;
    STORE(gl_cupti_on, true);
    error = apply(paused ? ACT_MEMORY : ACT_KERNEL);
  }
  if (error) {
    const char *name = "an unknown error";
    STORE(gl_cupti_on, false);
    apply(0);
    cupti.GetResultString(error, &name);
    gl_say(
        "CUPTI did not start (%s), so kernels are not timed: stop other profilers, or set GPULOG_CUPTI to a CUPTI no "
        "newer than the driver",
        name);
    return error == MULTIPLE_SUBSCRIBERS ? GL_YIELDED : GL_UNAVAILABLE;
  }
  if (!gl_callbacks_start()) gl_all_nodes = true;  // without them no change of ACT_GRAPH is safe
  apply(0);
  gl_finish_at_exit();
  return paused ? GL_PAUSED : GL_CAPTURING;
}

// The driver calls this from cuInit when CUDA_INJECTION64_PATH names the library.
EXPORT int InitializeInjection(void) {
  static atomic_bool called;
  int (*first)(void) = gl_first_copy("InitializeInjection", InitializeInjection);
  if (first) return first();
  if (!atomic_exchange(&called, true) && gl_open(false)) STORE(gl_log.header->capture, attach());
  return 1;
}
