// CUPTI's callbacks, for the few things that its records do not tell. It allows one subscriber, so
// a guest is handed our subscription, and gets the callbacks that it enables on it.
#include "cupti.h"

enum { API_EXIT = 1, INVALID_PARAMETER = 1, MULTIPLE_SUBSCRIBERS = 39 };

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
  void (*handle)(uint32_t id, const void *parameters);
  bool guest_wants;
} ours[] = {
    {DOMAIN_RESOURCE, CONTEXT_ENDING, context_ending, false},
    {DOMAIN_DRIVER, CALL_HOST_ALLOC, gl_memory_called, false},
    {DOMAIN_DRIVER, CALL_HOST_REGISTER, gl_memory_called, false},
    {DOMAIN_DRIVER, CALL_MEM_CREATE, gl_memory_called, false},
    {DOMAIN_DRIVER, CALL_MEM_MAP, gl_memory_called, false},
    {DOMAIN_DRIVER, CALL_MEM_UNMAP, gl_memory_called, false},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD, gl_module_loaded, false},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD_DATA, gl_module_loaded, false},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD_DATA_EX, gl_module_loaded, false},
    {DOMAIN_DRIVER, CALL_MODULE_LOAD_FAT, gl_module_loaded, false},
    {DOMAIN_DRIVER, CALL_LIBRARY_LOAD_DATA, gl_module_loaded, false},
    {DOMAIN_DRIVER, CALL_LIBRARY_LOAD_FILE, gl_module_loaded, false},
};

static void *subscriber, *guest_data;
static callback_fn guest;

static void called(void *unused, int domain, uint32_t id, const void *info) {
  (void)unused;
  const struct api_call *call = info;
  for (size_t i = 0; i < COUNT(ours); i++) {
    if (ours[i].domain != domain || ours[i].id != id) continue;
    if (LOAD(gl_cupti_on) && (domain != DOMAIN_DRIVER || (call->site == API_EXIT && !*call->result))) {
      ours[i].handle(id, domain == DOMAIN_DRIVER ? call->parameters : info);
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

void gl_callbacks_start(void) {
  if (!cupti.Subscribe(&subscriber, called, NULL)) switched(0, subscriber, 0, -1, -1);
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
