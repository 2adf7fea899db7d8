// CUPTI's callbacks, for the few things that its records do not tell. It allows one subscriber, so
// a guest is handed our subscription, and gets the callbacks that it enables on it.
#include "cupti.h"

enum { INVALID_PARAMETER = 1, MULTIPLE_SUBSCRIBERS = 39 };

static void context_ending(uint32_t call, const void *info) {
  (void)call;
  void *context = *(void *const *)info;
  gl_context_ending(context);
  cupti.ActivityFlushAll(0);
  gl_memory_context_ended(gl_cupti_context(context));
}

static struct {
  int domain;
  uint32_t id;
  void (*after)(uint32_t id, const void *parameters);  // on success
  void (*around)(const struct api_call *call);
  bool guest_wants;
} ours[] = {
    {DOMAIN_RESOURCE, CONTEXT_ENDING, .after = context_ending},
    {DOMAIN_RESOURCE, GRAPH_INSTANTIATED, .after = gl_graph_instantiated},
    {DOMAIN_DRIVER, CALL_GRAPH_LAUNCH, .around = gl_graph_launching},
    {DOMAIN_DRIVER, CALL_GRAPH_LAUNCH_PTSZ, .around = gl_graph_launching},
    {DOMAIN_DRIVER, CALL_INSTANTIATE, .around = gl_graph_instantiating},
    {DOMAIN_DRIVER, CALL_INSTANTIATE_V2, .around = gl_graph_instantiating},
    {DOMAIN_DRIVER, CALL_INSTANTIATE_FLAGS, .around = gl_graph_instantiating},
    {DOMAIN_DRIVER, CALL_INSTANTIATE_PARAMS, .around = gl_graph_instantiating},
    {DOMAIN_DRIVER, CALL_INSTANTIATE_PARAMS_PTSZ, .around = gl_graph_instantiating},
    {DOMAIN_DRIVER, CALL_HOST_ALLOC, .after = gl_memory_called},
    {DOMAIN_DRIVER, CALL_HOST_REGISTER, .after = gl_memory_called},
    {DOMAIN_DRIVER, CALL_MEM_CREATE, .after = gl_memory_called},
    {DOMAIN_DRIVER, CALL_MEM_MAP, .after = gl_memory_called},
    {DOMAIN_DRIVER, CALL_MEM_UNMAP, .after = gl_memory_called},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD, .after = gl_module_loaded},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD_DATA, .after = gl_module_loaded},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD_DATA_EX, .after = gl_module_loaded},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD_FAT, .after = gl_module_loaded},
    {DOMAIN_DRIVER, CALL_LIBRARY_LOAD_DATA, .after = gl_module_loaded},
    {DOMAIN_DRIVER, CALL_LIBRARY_LOAD_FILE, .after = gl_module_loaded},
};

static void *subscriber, *guest_data;
static callback_fn guest;

static void called(void *unused, int domain, uint32_t id, const void *info) {
  (void)unused;
  const struct api_call *call = info;
  for (size_t i = 0; i < COUNT(ours); i++) {
    if (ours[i].domain != domain || ours[i].id != id) continue;
    if (ours[i].around) {
      ours[i].around(call);
    } else if (LOAD(gl_cupti_on) && (domain != DOMAIN_DRIVER || (call->site == API_EXIT && !*call->result))) {
      ours[i].after(id, domain == DOMAIN_DRIVER ? call->parameters : info);
    }
    if (!LOAD(ours[i].guest_wants)) return;
  }
  const callback_fn to = LOAD(guest);
  if (to) to(guest_data, domain, id, info);
}

// Notes what the guest has switched, where -1 means all, and switches ours back on.
static int switched(int result, void *handle, uint32_t on, int domain, int64_t id) {
  for (size_t i = 0; i < COUNT(ours) && !result && handle == LOAD(subscriber); i++) {
    if ((domain >= 0 && ours[i].domain != domain) || (id >= 0 && ours[i].id != id)) continue;
    STORE(ours[i].guest_wants, on != 0);
    if (!on) cupti.EnableCallback(1, handle, ours[i].domain, ours[i].id);
  }
  return result;
}

bool gl_callbacks_start(void) {
  const int error = cupti.Subscribe(&subscriber, called, NULL);
  return !switched(error, subscriber, 0, -1, -1);
}

void gl_callbacks_stop(void) {
  if (LOAD(subscriber) && !LOAD(guest)) cupti.Unsubscribe(__atomic_exchange_n(&subscriber, NULL, __ATOMIC_ACQ_REL));
}

int gl_guest_enable_callback(uint32_t on, void *handle, int domain, uint32_t id) {
  return switched(cupti.EnableCallback(on, handle, domain, id), handle, on, domain, id);
}

int gl_guest_enable_domain(uint32_t on, void *handle, int domain) {
  return switched(cupti.EnableDomain(on, handle, domain), handle, on, domain, -1);
}

int gl_guest_enable_all(uint32_t on, void *handle) {
  return switched(cupti.EnableAllDomains(on, handle), handle, on, -1, -1);
}

int gl_guest_subscribe(void **handle, callback_fn callback, void *data) {
  if (!LOAD(subscriber)) return cupti.Subscribe(handle, callback, data);
  if (!handle) return INVALID_PARAMETER;
  if (LOAD(guest)) return MULTIPLE_SUBSCRIBERS;
  guest_data = data;
  STORE(guest, callback);
  *handle = subscriber;
  return 0;
}

int gl_guest_subscribe_v2(void **handle, callback_fn callback, void *data, void *parameters) {
  return LOAD(subscriber) ? gl_guest_subscribe(handle, callback, data)
                          : cupti.Subscribe_v2(handle, callback, data, parameters);
}

int gl_guest_unsubscribe(void *handle) {
  if (!handle || handle != LOAD(subscriber)) return cupti.Unsubscribe(handle);
  STORE(guest, NULL);
  return gl_guest_enable_all(0, handle);
}
