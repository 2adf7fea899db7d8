#include "driver.h"

#include <dlfcn.h>
#include <sys/mman.h>

struct gl_driver cu;
static bool loaded;

static void load(void) {
#define S(name) \
  { "cu" #name, (void *)&cu.name }
  static const struct gl_symbol symbols[] = {
      S(Init),
      S(DriverGetVersion),
      S(GetErrorName),
      S(DeviceGetCount),
      S(DeviceGetName),
      S(DeviceGetAttribute),
      S(DeviceGetUuid),
      S(DeviceGetUuid_v2),
      S(DevicePrimaryCtxRetain),
      S(CtxGetCurrent),
      S(CtxSetCurrent),
      S(CtxGetId),
      S(CtxGetDevice),
      S(CtxPushCurrent_v2),
      S(CtxPopCurrent_v2),
      S(ThreadExchangeStreamCaptureMode),
      S(MemAlloc_v2),
      S(MemHostRegister_v2),
      S(MemHostGetDevicePointer_v2),
      S(MemcpyHtoDAsync_v2),
      S(StreamCreate),
      S(StreamSynchronize),
      S(StreamGetCtx),
      S(StreamIsCapturing),
      S(EventCreate),
      S(EventRecord),
      S(EventQuery),
      S(EventSynchronize),
      S(EventElapsedTime),
      S(ModuleLoadData),
      S(ModuleGetFunction),
      S(ModuleGetGlobal_v2),
      S(LibraryGetGlobal),
      S(LaunchKernel),
  };
  void *library = dlopen("libcuda.so.1", RTLD_LAZY);
  loaded = library && !gl_bind(library, symbols, COUNT(symbols));
  if (!loaded)
    gl_say(
        "found no NVIDIA driver for CUDA 12 or later (libcuda.so.1), so nothing on a GPU is recorded: install one, or "
        "give the container a GPU");
}

bool gl_driver(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return loaded;
}

int gl_context_current(struct gl_context *context) {
  if (cu.CtxGetCurrent(&context->handle) || !context->handle) {
    int error = cu.Init(0);
    if (!error) error = cu.DevicePrimaryCtxRetain(&context->handle, 0);
    if (!error) error = cu.CtxSetCurrent(context->handle);
    if (error) return error;
  }
  int device, error = cu.CtxGetId(context->handle, &context->id);
  if (!error) return 0;
  // After cudaDeviceReset the thread still has the primary context, which has yet to be made again.
  if (cu.CtxGetDevice(&device)) device = 0;
  void *primary;
  return cu.DevicePrimaryCtxRetain(&primary, device) || primary != context->handle ? error
                                                                                   : cu.CtxGetId(primary, &context->id);
}

static u64 ending[16];  // by id: one more than it

void gl_context_ending(void *handle) {
  u64 id;
  if (!cu.CtxGetId(handle, &id)) STORE(ending[id % COUNT(ending)], id + 1);
}

bool gl_context_alive(struct gl_context context) {
  u64 id;
  return LOAD(ending[context.id % COUNT(ending)]) != context.id + 1 && !cu.CtxGetId(context.handle, &id) &&
         id == context.id;
}

static bool is_mapped(uintptr_t address) {
  unsigned char resident;
  return address % 8 == 0 && !mincore((void *)(address & -(uintptr_t)sysconf(_SC_PAGESIZE)), 1, &resident);
}

// A handle is a small allocation that points to the stream. Freeing it overwrites that pointer with
// the allocator's own scrambled one, until the memory is used again.
u64 gl_stream_identity(void *stream) {
  static __thread uintptr_t last, last_target;
  const uintptr_t handle = (uintptr_t)stream;
  if (handle <= 2) return 1;  // the default streams
  if (handle != last && !is_mapped(handle)) return 0;
  const uintptr_t target = *(volatile uintptr_t *)stream;
  if ((handle != last || target != last_target) && !is_mapped(target)) return 0;
  last = handle;
  last_target = target;
  return target;
}

int gl_swap_mode(int *mode) {
  cu.ThreadExchangeStreamCaptureMode(mode);
  return *mode;
}

void gl_uuid_text(const char *prefix, const uint8_t uuid[16], char text[48]) {
  text += sprintf(text, "%s", prefix);
  for (int i = 0; i < 16; i++)
    text += sprintf(text, i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x", uuid[i]);
}

void gl_device_uuid(int device, bool board, char text[48]) {
  uint8_t whole[16] = {0}, part[16] = {0};
  cu.DeviceGetUuid(whole, device);
  bool mig = !board && !cu.DeviceGetUuid_v2(part, device) && memcmp(whole, part, 16) != 0;
  gl_uuid_text(mig ? "MIG" : "GPU", mig ? part : whole, text);
}

void gl_describe_devices(void) {
  static const struct {
    const char *key;
    int attribute;
  } attributes[] = {
      {"sms", 16},
      {"compute_major", 75},
      {"compute_minor", 76},
      {"threads_per_sm", 39},
      {"blocks_per_sm", 106},
      {"registers_per_sm", 82},
      {"shared_per_sm", 81},
      {"shared_reserved", 111},
      {"clock_khz", 13},
      {"memory_clock_khz", 36},
      {"memory_bus_bits", 37},
      {"l2_bytes", 38},
  };
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static struct gl_text text;
  static bool done;
  int count, value;
  if (LOAD(done) || cu.DeviceGetCount(&count)) return;
  HOLD(mutex);
  for (int device = 0; device < count && !done; device++) {
    char uuid[48], name[128] = "";
    gl_device_uuid(device, false, uuid);
    cu.DeviceGetName(name, sizeof name, device);
    text.bytes = 0;
    text.body[0] = (u64)device;
    gl_text_add(&text, "uuid=%s", uuid);
    gl_text_add(&text, "name=%s", name);
    for (size_t i = 0; i < COUNT(attributes); i++) {
      if (!cu.DeviceGetAttribute(&value, attributes[i].attribute, device))
        gl_text_add(&text, "%s=%d", attributes[i].key, value);
    }
    gl_text_frame(GL_DEVICE, &text);
  }
  STORE(done, true);
}
