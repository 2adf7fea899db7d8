// Gives the log to modules from `gpu-exporter instrument` as they load, so that their kernels need
// no new argument. This takes CUPTI's one subscription, which any profiler gets for the asking.
#include "cupti.h"

enum { DRIVER_API = 1, API_EXIT = 1, MODULE_LOAD = 18, MODULE_LOAD_DATA = 19, MODULE_LOAD_DATA_EX = 20, MODULE_LOAD_FAT = 21 };
enum { LIBRARY_LOAD_DATA = 678, LIBRARY_LOAD_FILE = 679 };

struct api_call {
  int site;
  const char *function;
  const struct {
    void **loaded;
    const uint32_t *image;
  } *parameters;
  const int *result;
};

static void *subscriber;

static void loaded(void *data, int domain, uint32_t id, const void *info) {
  (void)data;
  static __thread bool inside;  // opening the log loads a module too
  const struct api_call *call = info;
  if (domain != DRIVER_API || call->site != API_EXIT || *call->result || inside) return;
  const bool library = id >= LIBRARY_LOAD_DATA;
  // The runtime loads every fat binary in the program this way, and asking about one unpacks it.
  enum { FATBIN_WRAPPER = 0x466243b1 };
  void *context = NULL, *global;
  if (id == LIBRARY_LOAD_DATA && *call->parameters->image == FATBIN_WRAPPER) return;
  if (cu.CtxGetCurrent(&context) || !context) return;
  size_t bytes = 0;
  RELAXED;
  if ((library ? cu.LibraryGetGlobal : cu.ModuleGetGlobal_v2)(&global, &bytes, *call->parameters->loaded, "gpulog_probes") || bytes != 8) return;
  inside = true;
  gl_device_bind(global);
  inside = false;
}

void gl_probes_subscribe(void) {
  static const uint32_t calls[] = {MODULE_LOAD, MODULE_LOAD_DATA, MODULE_LOAD_DATA_EX, MODULE_LOAD_FAT, LIBRARY_LOAD_DATA, LIBRARY_LOAD_FILE};
  if (cupti.Subscribe(&subscriber, loaded, NULL)) return;
  for (size_t i = 0; i < COUNT(calls); i++) cupti.EnableCallback(1, subscriber, DRIVER_API, calls[i]);
}

void gl_probes_unsubscribe(void) {
  void *ours = __atomic_exchange_n(&subscriber, NULL, __ATOMIC_ACQ_REL);
  if (ours) cupti.Unsubscribe(ours);
}
