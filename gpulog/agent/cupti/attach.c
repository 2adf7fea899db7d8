// Starting kernel timers when the driver injects the library, and stepping aside for other tools.
#include "cupti/private.h"

// A child of a fork cannot use its parent's CUDA, and CUPTI's own thread is gone there.
static struct {
  bool attached;
  bool timing;
  uint32_t cupti_thread;  // its id, or 0
} state GL_STATE;

bool gl_cupti_attached(void) { return LOAD(state.attached); }
bool gl_cupti_timing(void) { return LOAD(state.timing); }

bool gl_on_cupti_thread(void) { return gl_thread_id() == LOAD(state.cupti_thread); }

void gl_cupti_yield(void) {
  if (!gl_cupti_timing()) return;
  gl_kinds_suspend();
  gl_buffers_settle();
  // What has not ended by now is at least counted, unless that would cost the guest its times.
  if (!gl_guest_recording()) gl_buffers_flush(FLUSH_FORCED);
  const bool was_timing = EXCHANGE(state.timing, false);
  gl_kinds_resume();
  if (!was_timing) return;
  gl_capture_report(GL_YIELDED);
  gl_say("another tool needs CUPTI to itself, so kernel timers have stopped in this process");
}

void gl_cupti_detach(void) {
  gl_cupti_yield();
  gl_buffers_flush(FLUSH_FORCED);  // none of our buffers may reach the guest's callback
  STORE(state.attached, false);
}

// Returns the name of an NVIDIA tool that runs this process, or null.
static const char *launching_tool(void) {
  static const struct {
    const char *variable;
    const char *name;
  } tools[] = {
      {"NV_COMPUTE_PROFILER_PERFWORKS_DIR", "Nsight Compute"},
      {"NV_SANITIZER_INJECTION_PORT_BASE", "compute-sanitizer"},
      {"NSYS_PROFILING_SESSION_ID", "Nsight Systems"},
  };
  for (size_t i = 0; i < COUNT(tools); i++) {
    if (gl_env(tools[i].variable)) return tools[i].name;
  }
  return NULL;
}

// Subscribes if it can, and returns false if a profiler began before CUDA did.
//
// Registering our buffer callbacks would replace that profiler's, and CUPTI has no call that tells
// of them. But it starts its one thread when it gets its first client, so a subscription that starts
// none is not the first.
static bool subscribe_as_first_client(void) {
  const uint32_t newest_before = gl_newest_thread();
  const int result = gl_callbacks_subscribe();
  if (result) return result != RESULT_MULTIPLE_SUBSCRIBERS;
  const uint32_t newest = gl_newest_thread();
  STORE(state.cupti_thread, newest);
  return !newest_before || newest != newest_before;
}

// Undoes what start did, and returns the state of capture.
static uint32_t give_up(int result) {
  STORE(state.timing, false);
  if (gl_cupti_attached()) gl_kinds_apply();
  STORE(state.attached, false);
  gl_callbacks_unsubscribe();
  return result == RESULT_MULTIPLE_SUBSCRIBERS ? GL_YIELDED : GL_UNAVAILABLE;
}

static void say_why_not_started(int result) {
  if (result == RESULT_MULTIPLE_SUBSCRIBERS) {
    gl_say("another tool began to use CUPTI before CUDA started, so kernel timers are off in this process");
    return;
  }
  const char *name = "an unknown error";
  gl_cupti()->GetResultString(result, &name);
  gl_say(
      "CUPTI did not start (%s), so kernels are not timed: stop other profilers, or set GPULOG_CUPTI to a CUPTI no "
      "newer than the driver",
      name);
}

// A crash is told with the memory as it stood.
static void report_memory(void) { gl_memory_catch_up(gl_wall_clock()); }

// Returns the state of capture.
static uint32_t start(void *library) {
  int result = subscribe_as_first_client() ? 0 : RESULT_MULTIPLE_SUBSCRIBERS;
  if (!result) result = gl_buffers_register();
  if (result) {
    say_why_not_started(result);
    return give_up(result);
  }
  gl_clock_start();
  STORE(state.attached, true);
  if (!gl_guest_hook(library)) {
    gl_say(
        "cannot share CUPTI with profilers in this process (%m), so kernels are not timed: let it change the "
        "protection of its own memory");
    return give_up(0);
  }
  gl_stacks_start();
  const bool sees_launches = gl_callbacks_enable();
  STORE(state.timing, true);
  result = gl_kinds_start(sees_launches);
  if (result) {
    say_why_not_started(result);
    return give_up(result);
  }
  gl_device_log_observe(gl_anchors_log_opening);
  gl_faults_observe(report_memory);
  gl_vitals_start();
  gl_finish_at_exit();
  return GL_CAPTURING;
}

// Says why, if some tool would not work beside CUPTI. That has to be known beforehand: once CUPTI 13 has had a client,
// the driver refuses every other tool until the process ends, even after cuptiFinalize.
static bool must_stay_away(void) {
  const char *tool = launching_tool();
  if (tool) {
    gl_say("%s runs this process, so kernel timers are off", tool);
    return true;
  }
  const char *cause = gl_core_dumps_asked_for();
  if (cause) {
    gl_say("kernel timers are off in this process, because CUDA's core dumps do not work beside them and %s", cause);
    return true;
  }
  const char *owner = gl_env("GPULOG_CUPTI") ? NULL : gl_guest_with_static_cupti();
  if (owner) {
    gl_say(
        "%s has a statically linked CUPTI, which cannot be shared, so kernel timers are off in this process: to time "
        "kernels and do without its profiler, set GPULOG_CUPTI to the path of libcupti.so",
        owner);
    return true;
  }
  return false;
}

static uint32_t attach(void) {
  if (must_stay_away()) return GL_YIELDED;
  void *library = gl_cupti_load();
  return library ? start(library) : GL_UNAVAILABLE;
}

// The driver calls this from cuInit when CUDA_INJECTION64_PATH names the library.
EXPORT int InitializeInjection(void) {
  static bool called;
  int (*first_copy)(void) = gl_first_copy("InitializeInjection", InitializeInjection);
  if (first_copy) return first_copy();

  const bool called_before = EXCHANGE(called, true);
  if (!called_before && gl_start(GL_EXISTING_FOLDER) && !gl_timers_off()) gl_capture_report(attach());
  // After an injection that reports success the driver writes no core dumps, whatever the library does.
  return !gl_core_dumps_asked_for();
}
