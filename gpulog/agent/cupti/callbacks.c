// CUPTI's callbacks, for the few things that its records do not tell. It allows one subscriber, so
// a guest is handed our subscription, and gets the callbacks that it enables on it.
#include "cupti/private.h"

static void on_context_ending(const void *info) {
  void *context = ((const struct resource_info *)info)->context;
  gl_context_ending(context);
  gl_buffers_flush(0);
  uint32_t id = 0;
  gl_cupti()->GetContextId(context, &id);
  gl_memory_context_ended(id);
}

static const struct handler {
  int domain;
  uint32_t id;
  // For a resource, with its info, or after a driver call that succeeded, with its parameters.
  void (*after)(const void *info);
  // Or else on entering a driver call and on its return.
  void (*around)(const struct driver_call *call);
} handlers[] = {
    {DOMAIN_DRIVER, CALL_GRAPH_LAUNCH, .around = gl_on_graph_launch},
    {DOMAIN_DRIVER, CALL_GRAPH_LAUNCH_PTSZ, .around = gl_on_graph_launch},
    {DOMAIN_DRIVER, CALL_GRAPH_LAUNCH_WITH_ARGUMENTS, .around = gl_on_graph_launch},
    {DOMAIN_DRIVER, CALL_INSTANTIATE, .around = gl_on_graph_instantiation},
    {DOMAIN_DRIVER, CALL_INSTANTIATE_V2, .around = gl_on_graph_instantiation},
    {DOMAIN_DRIVER, CALL_INSTANTIATE_WITH_FLAGS, .around = gl_on_graph_instantiation},
    {DOMAIN_DRIVER, CALL_INSTANTIATE_WITH_PARAMS, .around = gl_on_graph_instantiation},
    {DOMAIN_DRIVER, CALL_INSTANTIATE_WITH_PARAMS_PTSZ, .around = gl_on_graph_instantiation},
    {DOMAIN_DRIVER, CALL_HOST_ALLOC, .around = gl_on_host_alloc},
    {DOMAIN_DRIVER, CALL_HOST_REGISTER, .around = gl_on_host_register},
    {DOMAIN_DRIVER, CALL_MEM_CREATE, .after = gl_on_mem_create},
    {DOMAIN_DRIVER, CALL_MEM_MAP, .after = gl_on_mem_map},
    {DOMAIN_DRIVER, CALL_MEM_UNMAP, .after = gl_on_mem_unmap},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD, .after = gl_on_module_load},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD_DATA, .after = gl_on_module_load},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD_DATA_EX, .after = gl_on_module_load},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD_FAT_BINARY, .after = gl_on_module_load},
    {DOMAIN_DRIVER, CALL_LIBRARY_LOAD_DATA, .after = gl_on_library_load_data},
    {DOMAIN_DRIVER, CALL_LIBRARY_LOAD_FILE, .after = gl_on_library_load_file},
    {DOMAIN_RESOURCE, RESOURCE_CONTEXT_ENDING, .after = on_context_ending},
    {DOMAIN_RESOURCE, RESOURCE_GRAPH_INSTANTIATED, .after = gl_on_graph_instantiated},
};

enum { EVERY_DOMAIN = -1, NOT_OURS = -1 };

static struct {
  void *subscriber;
  bool guest_subscribed;
  cupti_callback_fn guest_callback;  // a guest that wants only records passes null
  void *guest_data;
  bool guest_wants[COUNT(handlers)];  // the other callbacks are on only if it wants them
} state GL_STATE;

static int index_of(int domain, uint32_t id) {
  for (size_t i = 0; i < COUNT(handlers); i++) {
    if (handlers[i].domain == domain && handlers[i].id == id) return (int)i;
  }
  return NOT_OURS;
}

static void handle(const struct handler *handler, const void *info) {
  const struct driver_call *call = info;
  if (handler->around) {
    if (gl_cupti_attached()) handler->around(call);
    return;
  }
  if (!gl_cupti_timing()) return;
  if (handler->domain == DOMAIN_RESOURCE) {
    handler->after(info);
  } else if (call->site == CALL_RETURNING && !*call->result) {
    handler->after(call->parameters);
  }
}

static void on_callback(void *unused, int domain, uint32_t id, const void *info) {
  (void)unused;
  const int index = index_of(domain, id);
  if (index != NOT_OURS) {
    handle(&handlers[index], info);
    if (!LOAD(state.guest_wants[index])) return;
  }
  const cupti_callback_fn guest_callback = LOAD(state.guest_callback);
  gl_assert_unlocked();
  if (guest_callback) guest_callback(LOAD(state.guest_data), domain, id, info);
}

int gl_callbacks_subscribe(void) {
  void *subscriber = NULL;
  const int result = gl_cupti()->Subscribe(&subscriber, on_callback, NULL);
  if (!result) STORE(state.subscriber, subscriber);
  return result;
}

void gl_callbacks_unsubscribe(void) {
  void *subscriber = EXCHANGE(state.subscriber, NULL);
  if (subscriber) gl_cupti()->Unsubscribe(subscriber);
}

// Notes that the guest has switched a whole domain, and if that was off switches ours back on.
// A CUPTI that does not know one of our calls refuses it, and that call cannot be made either.
static void note_domain(int domain, bool guest_wants) {
  for (size_t i = 0; i < COUNT(handlers); i++) {
    if (domain != EVERY_DOMAIN && handlers[i].domain != domain) continue;
    STORE(state.guest_wants[i], guest_wants);
    if (!guest_wants) gl_cupti()->EnableCallback(1, LOAD(state.subscriber), handlers[i].domain, handlers[i].id);
  }
}

bool gl_callbacks_enable(void) {
  void *subscriber = LOAD(state.subscriber);
  if (!subscriber || gl_cupti()->EnableCallback(1, subscriber, DOMAIN_DRIVER, CALL_GRAPH_LAUNCH)) return false;
  note_domain(EVERY_DOMAIN, false);
  return true;
}

static bool is_ours(const void *subscriber) { return subscriber && subscriber == LOAD(state.subscriber); }

int gl_guest_enable_callback(uint32_t on, void *subscriber, int domain, uint32_t id) {
  const int index = is_ours(subscriber) ? index_of(domain, id) : NOT_OURS;
  if (index == NOT_OURS) return gl_cupti()->EnableCallback(on, subscriber, domain, id);
  STORE(state.guest_wants[index], on != 0);
  return gl_cupti()->EnableCallback(1, subscriber, domain, id);
}

// Switching a domain off takes our callbacks away for a moment. A graph launch that returned just
// then would never leave the gate.
static int switch_domain(uint32_t on, void *subscriber, int domain) {
  const bool ours = is_ours(subscriber);
  const bool launches_held = ours && !on && gl_graphs_hold(PATIENT_TRIES);
  const struct gl_cupti *cupti = gl_cupti();
  const int result =
      domain == EVERY_DOMAIN ? cupti->EnableAllDomains(on, subscriber) : cupti->EnableDomain(on, subscriber, domain);
  if (ours && !result) note_domain(domain, on);
  if (launches_held) gl_graphs_release();
  return result;
}

int gl_guest_enable_domain(uint32_t on, void *subscriber, int domain) {
  return domain == EVERY_DOMAIN ? RESULT_INVALID_PARAMETER : switch_domain(on, subscriber, domain);
}

int gl_guest_enable_all_domains(uint32_t on, void *subscriber) { return switch_domain(on, subscriber, EVERY_DOMAIN); }

int gl_guest_subscribe(void **subscriber, cupti_callback_fn callback, void *data) {
  if (!LOAD(state.subscriber)) return gl_cupti()->Subscribe(subscriber, callback, data);
  if (!subscriber) return RESULT_INVALID_PARAMETER;
  const bool taken = EXCHANGE(state.guest_subscribed, true);
  if (taken) return RESULT_MULTIPLE_SUBSCRIBERS;
  STORE(state.guest_data, data);
  STORE(state.guest_callback, callback);
  *subscriber = LOAD(state.subscriber);
  return 0;
}

// The interface for several subscribers cannot be mixed with the one that we use. A guest that is
// told so falls back to ours, which we can share.
int gl_guest_subscribe_v2(void **subscriber, cupti_callback_fn callback, void *data,
                          struct subscriber_options *options) {
  if (!LOAD(state.subscriber)) return gl_cupti()->Subscribe_v2(subscriber, callback, data, options);
  const bool has_field = options && options->size > offsetof(struct subscriber_options, allow_multiple);
  if (has_field && options->allow_multiple) return RESULT_NOT_SUPPORTED;
  return gl_guest_subscribe(subscriber, callback, data);
}

void gl_guest_end_subscription(void) {
  if (!LOAD(state.guest_subscribed)) return;
  STORE(state.guest_callback, NULL);
  gl_guest_enable_all_domains(0, LOAD(state.subscriber));
  STORE(state.guest_subscribed, false);
}

int gl_guest_unsubscribe(void *subscriber) {
  if (!is_ours(subscriber)) return gl_cupti()->Unsubscribe(subscriber);
  gl_guest_end_subscription();
  return 0;
}
