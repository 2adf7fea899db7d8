// What a guest gets when it calls CUPTI. While we are not attached, each call goes straight through.
#include <dlfcn.h>

#include "cupti/private.h"

static int register_callbacks(cupti_request_fn request, cupti_complete_fn complete) {
  if (!gl_cupti_attached()) return gl_cupti()->ActivityRegisterCallbacks(request, complete);
  if (!request || !complete) return RESULT_INVALID_PARAMETER;
  gl_guest_set_callbacks(request, complete);
  return 0;
}

// These callbacks take other arguments, and cannot be mixed with ours.
static int register_callbacks_v2(void *subscriber, void *request, void *complete) {
  if (gl_cupti_attached()) gl_cupti_detach();
  return gl_cupti()->ActivityRegisterCallbacks_v2(subscriber, request, complete);
}

static int register_clock(cupti_clock_fn clock) {
  if (!clock || !gl_cupti_timing()) return gl_cupti()->ActivityRegisterTimestampCallback(clock);
  return gl_clock_change(clock);
}

static int set_kind(uint32_t kind, bool on) {
  // The guest must not get the records of work from before it began.
  if (on && !gl_guest_recording()) gl_buffers_settle();
  const int result = gl_kinds_set_for_guest(kind, on);
  if (!result) gl_guest_note_kind(kind, on);
  return result;
}

static int enable(uint32_t kind) {
  return gl_cupti_attached() ? set_kind(kind, true) : gl_cupti()->ActivityEnable(kind);
}

static int disable(uint32_t kind) {
  return gl_cupti_attached() ? set_kind(kind, false) : gl_cupti()->ActivityDisable(kind);
}

static int enable_and_dump(uint32_t kind) {
  const int result = gl_cupti_attached() ? set_kind(kind, true) : 0;
  return result ? result : gl_cupti()->ActivityEnableAndDump(kind);
}

// A context's own setting overrides the one for the process, ours included.
static int set_kind_in_context(void *context, uint32_t kind, bool on) {
  const bool we_use_it = kind < KINDS_IN_A_SET && OUR_KINDS & KIND(kind);
  if (we_use_it || kind == ACTIVITY_SERIAL_KERNEL) gl_cupti_yield();
  const struct gl_cupti *cupti = gl_cupti();
  const int result = on ? cupti->ActivityEnableContext(context, kind) : cupti->ActivityDisableContext(context, kind);
  // Other contexts may still have the kind on, so the guest goes on wanting it.
  if (on && !result && gl_cupti_attached()) gl_guest_note_kind(kind, true);
  return result;
}

static int enable_context(void *context, uint32_t kind) { return set_kind_in_context(context, kind, true); }
static int disable_context(void *context, uint32_t kind) { return set_kind_in_context(context, kind, false); }

// Changing how buffers are shared among threads is undefined while any kind is on, as ours are.
// The guest gets the same records either way.
static int set_attribute(uint32_t attribute, size_t *size, void *value) {
  const bool would_corrupt = attribute == ATTRIBUTE_PER_THREAD_BUFFERS && gl_cupti_timing();
  if (would_corrupt && size && value) return 0;
  return gl_cupti()->ActivitySetAttribute(attribute, size, value);
}

static int flush_all(uint32_t flags) {
  if (!gl_cupti_attached()) return gl_cupti()->ActivityFlushAll(flags);
  const int result = gl_buffers_flush(flags);
  gl_guest_deliver();
  return result;
}

static int count_dropped(void *context, uint32_t stream, size_t *dropped) {
  if (!dropped || !gl_cupti_attached()) return gl_cupti()->ActivityGetNumDroppedRecords(context, stream, dropped);
  const int result = gl_buffers_count_dropped(context, stream);
  if (!result) *dropped = gl_guest_take_dropped();
  return result;
}

// CUPTI has to stay up for us, so only the guest's part ends.
static int finalize(void) {
  if (!gl_cupti_attached()) return gl_cupti()->Finalize();
  const u64 guest_kinds = gl_kinds_needs().guest_kinds;
  for (uint32_t kind = 0; kind < KINDS_IN_A_SET; kind++) {
    if (guest_kinds & KIND(kind)) gl_kinds_set_for_guest(kind, false);
  }
  gl_guest_note_all_kinds_off();
  if (gl_guest_recording() && !gl_guest_in_callback()) flush_all(FLUSH_FORCED);
  gl_guest_end_subscription();
  return 0;
}

// For its NVTX callbacks, a guest points NVTX at the library that one of CUPTI's functions lies in. If that function
// is one of these hooks, the library is this one, and the guest would get no ranges.
static void point_nvtx_at_cupti(void) {
  const char *variable = "NVTX_INJECTION64_PATH";
  const char *path = gl_env(variable);
  Dl_info ours;
  Dl_info cupti;
  if (!path || !dladdr(point_nvtx_at_cupti, &ours) || !dladdr(gl_cupti()->GetVersion, &cupti)) return;
  if (!strcmp(path, ours.dli_fname)) setenv(variable, cupti.dli_fname, true);
}

static int enable_callback(uint32_t on, void *subscriber, int domain, uint32_t id) {
  // No callback has this id. Proton switches it on and off all the same, which would switch all of ours off.
  if (id < FIRST_CALLBACK && gl_cupti_attached()) return 0;
  if (on && domain == DOMAIN_NVTX) point_nvtx_at_cupti();
  return gl_guest_enable_callback(on, subscriber, domain, id);
}

static int enable_domain(uint32_t on, void *subscriber, int domain) {
  if (on && domain == DOMAIN_NVTX) point_nvtx_at_cupti();
  return gl_guest_enable_domain(on, subscriber, domain);
}

bool gl_guest_hook(void *library) {
  static const struct gl_hook hooks[] = {
      {"cuptiActivityRegisterCallbacks", register_callbacks},
      {"cuptiActivityRegisterCallbacks_v2", register_callbacks_v2},
      {"cuptiActivityRegisterTimestampCallback", register_clock},
      {"cuptiActivityEnable", enable},
      {"cuptiActivityDisable", disable},
      {"cuptiActivityEnableAndDump", enable_and_dump},
      {"cuptiActivityEnableContext", enable_context},
      {"cuptiActivityDisableContext", disable_context},
      {"cuptiActivitySetAttribute", set_attribute},
      {"cuptiActivityFlushAll", flush_all},
      {"cuptiActivityGetNumDroppedRecords", count_dropped},
      {"cuptiFinalize", finalize},
      {"cuptiSubscribe", gl_guest_subscribe},
      {"cuptiSubscribe_v2", gl_guest_subscribe_v2},
      {"cuptiUnsubscribe", gl_guest_unsubscribe},
      {"cuptiEnableCallback", enable_callback},
      {"cuptiEnableDomain", enable_domain},
      {"cuptiEnableAllDomains", gl_guest_enable_all_domains},
  };
  return gl_hook(library, hooks, COUNT(hooks)) && gl_guest_share_with_copies(library);
}
