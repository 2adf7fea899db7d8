// CUPTI's callbacks, for launches and for the few other things that its records do not tell. It allows one subscriber,
// so a guest is handed our subscription, and gets the callbacks that it enables on it.
#include "cupti/private.h"

static void on_context_ending(const void *info) {
  void *context = ((const struct resource_info *)info)->context;
  gl_launch_context_ending(context);
  gl_context_ending(context);
  gl_buffers_flush(0);
  uint32_t id = 0;
  gl_cupti()->GetContextId(context, &id);
  gl_memory_context_ended(id);
}

static void on_context_made(const void *parameters) {
  gl_launch_context_made(*((const struct context_parameters *)parameters)->context);
}

static void on_unload(const struct driver_call *call) {
  (void)call;
  gl_strata_forget_functions();
}

// The calls of launch_api.h have callbacks too.
static const struct handler {
  int domain;
  uint32_t id;
  // For a resource, with its info, or after a driver call that succeeded, with its parameters.
  void (*after)(const void *info);
  // Or else on entering a driver call and on its return.
  void (*around)(const struct driver_call *call);
  bool waits;  // the call may wait for all of a context's work
} handlers[] = {
    {DOMAIN_DRIVER, CALL_GRAPH_LAUNCH, .around = gl_on_graph_launch},
    {DOMAIN_DRIVER, CALL_GRAPH_LAUNCH_PTSZ, .around = gl_on_graph_launch},
    {DOMAIN_DRIVER, CALL_GRAPH_LAUNCH_WITH_ARGUMENTS, .around = gl_on_graph_launch},
    {DOMAIN_DRIVER, CALL_GRAPH_DESTROY, .around = gl_on_graph_destruction},
    {DOMAIN_DRIVER, CALL_BEGIN_CAPTURE, .around = gl_on_capture_begin},
    {DOMAIN_DRIVER, CALL_BEGIN_CAPTURE_PTSZ, .around = gl_on_capture_begin},
    {DOMAIN_DRIVER, CALL_BEGIN_CAPTURE_V2, .around = gl_on_capture_begin},
    {DOMAIN_DRIVER, CALL_BEGIN_CAPTURE_V2_PTSZ, .around = gl_on_capture_begin},
    {DOMAIN_DRIVER, CALL_BEGIN_CAPTURE_TO_GRAPH, .around = gl_on_capture_begin},
    {DOMAIN_DRIVER, CALL_BEGIN_CAPTURE_TO_GRAPH_PTSZ, .around = gl_on_capture_begin},
    {DOMAIN_DRIVER, CALL_END_CAPTURE, .around = gl_on_capture_end},
    {DOMAIN_DRIVER, CALL_END_CAPTURE_PTSZ, .around = gl_on_capture_end},
    {DOMAIN_DRIVER, CALL_STREAM_WAIT, .around = gl_on_stream_wait},
    {DOMAIN_DRIVER, CALL_STREAM_WAIT_PTSZ, .around = gl_on_own_stream_wait},
    {DOMAIN_DRIVER, CALL_CONTEXT_WAIT, .around = gl_on_context_wait},
    {DOMAIN_DRIVER, CALL_CONTEXT_WAIT_V2, .around = gl_on_given_context_wait},
    {DOMAIN_DRIVER, CALL_EVENT_WAIT, .around = gl_on_event_wait},
    {DOMAIN_DRIVER, CALL_STREAM_DESTROY, .around = gl_on_stream_destruction},
    {DOMAIN_DRIVER, CALL_STREAM_DESTROY_V2, .around = gl_on_stream_destruction},
    {DOMAIN_DRIVER, CALL_RETAIN_CONTEXT, .after = on_context_made},
    {DOMAIN_DRIVER, CALL_CREATE_CONTEXT_V2, .after = on_context_made},
    {DOMAIN_DRIVER, CALL_CREATE_CONTEXT_V3, .after = on_context_made},
    {DOMAIN_DRIVER, CALL_CREATE_CONTEXT_V4, .after = on_context_made},
    {DOMAIN_DRIVER, CALL_GRAPH_UPDATE, .after = gl_on_graph_update},
    {DOMAIN_DRIVER, CALL_GRAPH_UPDATE_V2, .after = gl_on_graph_update},
    {DOMAIN_DRIVER, CALL_MODULE_UNLOAD, .around = on_unload, .waits = true},
    {DOMAIN_DRIVER, CALL_LIBRARY_UNLOAD, .around = on_unload, .waits = true},
    {DOMAIN_DRIVER, CALL_INSTANTIATE, .around = gl_on_graph_instantiation},
    {DOMAIN_DRIVER, CALL_INSTANTIATE_V2, .around = gl_on_graph_instantiation},
    {DOMAIN_DRIVER, CALL_INSTANTIATE_WITH_FLAGS, .around = gl_on_graph_instantiation},
    {DOMAIN_DRIVER, CALL_INSTANTIATE_WITH_PARAMS, .around = gl_on_graph_instantiation},
    {DOMAIN_DRIVER, CALL_INSTANTIATE_WITH_PARAMS_PTSZ, .around = gl_on_graph_instantiation},
    {DOMAIN_DRIVER, CALL_MEM_ALLOC, .after = gl_on_mem_alloc},
    {DOMAIN_DRIVER, CALL_MEM_ALLOC_PITCH, .after = gl_on_mem_alloc_pitch},
    {DOMAIN_DRIVER, CALL_MEM_ALLOC_MANAGED, .after = gl_on_mem_alloc_managed},
    {DOMAIN_DRIVER, CALL_MEM_ALLOC_HOST, .after = gl_on_mem_alloc_host},
    {DOMAIN_DRIVER, CALL_HOST_ALLOC, .after = gl_on_host_alloc},
    {DOMAIN_DRIVER, CALL_HOST_REGISTER, .after = gl_on_host_register},
    {DOMAIN_DRIVER, CALL_MEM_FREE, .around = gl_on_mem_free, .waits = true},
    {DOMAIN_DRIVER, CALL_MEM_FREE_ASYNC, .around = gl_on_mem_free_async},
    {DOMAIN_DRIVER, CALL_MEM_FREE_ASYNC_PTSZ, .around = gl_on_mem_free_async},
    {DOMAIN_DRIVER, CALL_MEM_FREE_HOST, .around = gl_on_mem_free, .waits = true},
    {DOMAIN_DRIVER, CALL_HOST_UNREGISTER, .around = gl_on_mem_free, .waits = true},
    {DOMAIN_DRIVER, CALL_ARRAY_CREATE, .around = gl_on_array_create},
    {DOMAIN_DRIVER, CALL_ARRAY_CREATE_3D, .around = gl_on_array_create},
    {DOMAIN_DRIVER, CALL_MIPMAP_CREATE, .around = gl_on_array_create},
    {DOMAIN_DRIVER, CALL_MEM_CREATE, .after = gl_on_mem_create},
    {DOMAIN_DRIVER, CALL_MEM_RETAIN, .after = gl_on_mem_retain},
    {DOMAIN_DRIVER, CALL_MEM_MAP, .after = gl_on_mem_map},
    {DOMAIN_DRIVER, CALL_MEM_RELEASE, .around = gl_on_mem_release},
    {DOMAIN_DRIVER, CALL_MEM_UNMAP, .around = gl_on_mem_unmap, .waits = true},
    {DOMAIN_DRIVER, CALL_MEM_ALLOC_ASYNC, .after = gl_on_pool_use},
    {DOMAIN_DRIVER, CALL_MEM_ALLOC_ASYNC_PTSZ, .after = gl_on_pool_use},
    {DOMAIN_DRIVER, CALL_POOL_ALLOC, .after = gl_on_pool_use},
    {DOMAIN_DRIVER, CALL_POOL_ALLOC_PTSZ, .after = gl_on_pool_use},
    {DOMAIN_DRIVER, CALL_ADD_ALLOC_NODE, .after = gl_on_graph_memory_use},
    {DOMAIN_DRIVER, CALL_ADD_NODE, .after = gl_on_graph_memory_use},
    {DOMAIN_DRIVER, CALL_ADD_NODE_V2, .after = gl_on_graph_memory_use},
    {DOMAIN_DRIVER, CALL_POOL_CREATE, .after = gl_on_pool_create},
    {DOMAIN_DRIVER, CALL_POOL_GET, .after = gl_on_pool_get},
    {DOMAIN_DRIVER, CALL_POOL_GET_DEFAULT, .after = gl_on_pool_get},
    {DOMAIN_DRIVER, CALL_POOL_DESTROY, .around = gl_on_pool_destroy},
    {DOMAIN_DRIVER, CALL_CORE_DUMP_SET, .after = gl_on_core_dump_setting},
    {DOMAIN_DRIVER, CALL_CORE_DUMP_SET_GLOBAL, .after = gl_on_core_dump_setting},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD, .after = gl_on_module_load, .waits = true},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD_DATA, .after = gl_on_module_load, .waits = true},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD_DATA_EX, .after = gl_on_module_load, .waits = true},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD_FAT_BINARY, .after = gl_on_module_load, .waits = true},
    {DOMAIN_DRIVER, CALL_LIBRARY_LOAD_DATA, .after = gl_on_library_load_data, .waits = true},
    {DOMAIN_DRIVER, CALL_LIBRARY_LOAD_FILE, .after = gl_on_library_load_file, .waits = true},
    {DOMAIN_RESOURCE, RESOURCE_CONTEXT_CREATED, .after = gl_on_context_created},
    {DOMAIN_RESOURCE, RESOURCE_CONTEXT_ENDING, .after = on_context_ending},
    {DOMAIN_RESOURCE, RESOURCE_GRAPH_INSTANTIATED, .after = gl_on_graph_instantiated},
};

// What is done on one callback. The others than ours are on only if the guest wants them.
struct route {
  const struct handler *handler;  // or null
  bool is_launch;
  bool guest_wants;
};

static struct {
  void *subscriber;
  bool guest_subscribed;
  cupti_callback_fn guest_callback;  // a guest that wants only records passes null
  void *guest_data;
  struct route driver_routes[DRIVER_CALLS];
  struct route resource_routes[RESOURCE_EVENTS];
} state GL_STATE;

static struct route *any_route(int domain, uint32_t id) {
  if (domain == DOMAIN_DRIVER && id < DRIVER_CALLS) return &state.driver_routes[id];
  return domain == DOMAIN_RESOURCE && id < RESOURCE_EVENTS ? &state.resource_routes[id] : NULL;
}

// Returns null for a callback that is not one of ours.
static struct route *route_of(int domain, uint32_t id) {
  struct route *route = any_route(domain, id);
  return route && (route->is_launch || route->handler) ? route : NULL;
}

static void lay_routes(void) {
  for (size_t i = 0; i < COUNT(handlers); i++) any_route(handlers[i].domain, handlers[i].id)->handler = &handlers[i];
  for (uint32_t id = 0; id < DRIVER_CALLS; id++) state.driver_routes[id].is_launch = gl_is_launch_call(id);
}

static void handle(const struct handler *handler, const void *info) {
  const struct driver_call *call = info;
  if (handler->waits) gl_on_blocking_call(call);
  if (handler->around) {
    if (gl_cupti_attached()) handler->around(call);
    return;
  }
  if (!gl_cupti_timing()) return;
  if (handler->domain == DOMAIN_RESOURCE) {
    handler->after(info);
  } else if (call->site == CALL_RETURNING && *call->result) {
    gl_on_failed_call(handler->id, call);
  } else if (call->site == CALL_RETURNING) {
    handler->after(call->parameters);
  }
}

static void call_guest(int domain, uint32_t id, const void *info) {
  const cupti_callback_fn guest_callback = LOAD(state.guest_callback);
  gl_assert_unlocked();
  if (guest_callback) guest_callback(LOAD(state.guest_data), domain, id, info);
}

// Our part lies nearest to the launch, so that nothing of the guest's runs while a gate is closed.
static void on_launch(const struct route *route, uint32_t id, const struct driver_call *call) {
  const bool guest_wants = LOAD(route->guest_wants);
  if (call->site == CALL_ENTERING) {
    if (guest_wants) call_guest(DOMAIN_DRIVER, id, call);
    if (gl_is_rare_launch_call(id)) gl_on_rare_launch(call);
    if (route->handler) handle(route->handler, call);
    gl_on_launch(id, call);
  } else {
    gl_on_launch(id, call);
    if (route->handler) handle(route->handler, call);
    if (guest_wants) call_guest(DOMAIN_DRIVER, id, call);
  }
}

__attribute__((noinline)) static void dispatch(int domain, uint32_t id, const void *info) {
  const struct route *route = route_of(domain, id);
  const bool own_call = domain == DOMAIN_DRIVER && gl_in_own_call();
  if (route && route->is_launch) {
    if (own_call) {
      gl_on_own_launch(info);
    } else {
      on_launch(route, id, info);
    }
    return;
  }
  if (route) handle(route->handler, info);
  if (!own_call && (!route || LOAD(route->guest_wants))) call_guest(domain, id, info);
}

GL_HOT static void on_callback(void *unused, int domain, uint32_t id, const void *info) {
  (void)unused;
  if (domain != DOMAIN_DRIVER || !gl_on_repeated_launch(id, info)) dispatch(domain, id, info);
}

int gl_callbacks_subscribe(void) {
  lay_routes();
  void *subscriber = NULL;
  const int result = gl_cupti()->Subscribe(&subscriber, on_callback, NULL);
  if (!result) STORE(state.subscriber, subscriber);
  return result;
}

void gl_callbacks_unsubscribe(void) {
  void *subscriber = EXCHANGE(state.subscriber, NULL);
  if (subscriber) gl_cupti()->Unsubscribe(subscriber);
}

static uint32_t ids_in(int domain) {
  if (domain == DOMAIN_DRIVER) return DRIVER_CALLS;
  return domain == DOMAIN_RESOURCE ? RESOURCE_EVENTS : 0;
}

// A CUPTI that does not know one of our calls refuses it, and that call cannot be made either.
static void enable_ours(void *subscriber, int domain) {
  for (uint32_t id = 0; id < ids_in(domain); id++) {
    if (route_of(domain, id)) gl_cupti()->EnableCallback(1, subscriber, domain, id);
  }
}

bool gl_callbacks_enable(void) {
  void *subscriber = LOAD(state.subscriber);
  if (!subscriber || gl_cupti()->EnableCallback(1, subscriber, DOMAIN_DRIVER, CALL_GRAPH_LAUNCH)) return false;
  enable_ours(subscriber, DOMAIN_DRIVER);
  enable_ours(subscriber, DOMAIN_RESOURCE);
  return true;
}

static bool is_ours(const void *subscriber) { return subscriber && subscriber == LOAD(state.subscriber); }

static void note_guests_wish(struct route *route, bool wanted) {
  if (wanted && route->is_launch) gl_launches_share();
  STORE(route->guest_wants, wanted);
}

int gl_guest_enable_callback(uint32_t on, void *subscriber, int domain, uint32_t id) {
  struct route *route = is_ours(subscriber) ? route_of(domain, id) : NULL;
  if (!route) return gl_cupti()->EnableCallback(on, subscriber, domain, id);
  note_guests_wish(route, on);
  return gl_cupti()->EnableCallback(1, subscriber, domain, id);
}

// A domain that we use goes off one callback at a time. Ours must stay on throughout, or a launch
// that was made just then would be neither counted nor seen to return.
int gl_guest_enable_domain(uint32_t on, void *subscriber, int domain) {
  const bool shared = is_ours(subscriber) && ids_in(domain);
  if (!shared) return gl_cupti()->EnableDomain(on, subscriber, domain);

  const int result = on ? gl_cupti()->EnableDomain(on, subscriber, domain) : 0;
  for (uint32_t id = FIRST_CALLBACK; !result && id < ids_in(domain); id++) {
    struct route *route = route_of(domain, id);
    if (route) note_guests_wish(route, on);
    if (!route && !on) gl_cupti()->EnableCallback(0, subscriber, domain, id);
  }
  return result;
}

int gl_guest_enable_all_domains(uint32_t on, void *subscriber) {
  if (!is_ours(subscriber)) return gl_cupti()->EnableAllDomains(on, subscriber);
  const int result = on ? gl_cupti()->EnableAllDomains(on, subscriber) : 0;
  for (int domain = DOMAIN_DRIVER; !result && domain < DOMAINS; domain++) {
    if (!on || ids_in(domain)) gl_guest_enable_domain(on, subscriber, domain);
  }
  return result;
}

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
