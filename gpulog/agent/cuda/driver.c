// Loading the driver, and describing its devices.
#include <dlfcn.h>

#include "cuda/cuda.h"

// A child of a fork inherits these.
const void *gl_cuda_functions;
static bool driver_missing;

static struct { bool described; } state GL_STATE;

bool gl_cuda_load(void) {
#define SYMBOL(name, parameters) {"cu" #name, offsetof(struct gl_cuda, name)},
  static const struct gl_symbol symbols[] = {GL_CUDA_FUNCTIONS(SYMBOL)};
  static const struct gl_symbol later[] = {GL_CUDA_LATER_FUNCTIONS(SYMBOL)};
  if (gl_cuda()) return true;
  if (LOAD(driver_missing)) return false;

  struct gl_cuda functions;
  void *library = dlopen("libcuda.so.1", RTLD_LAZY);
  if (library && gl_bind(library, symbols, COUNT(symbols), &functions)) {
    gl_bind(library, later, COUNT(later), &functions);
    gl_publish(&gl_cuda_functions, &functions, sizeof functions);
    return gl_cuda();
  }
  STORE(driver_missing, true);
  GL_SAY_ONCE(
      "found no NVIDIA driver for CUDA 12 or later (libcuda.so.1), so nothing on a GPU is recorded: install one, or "
      "give the container a GPU");
  return false;
}

static __thread int own_call_depth;

bool gl_in_own_call(void) { return own_call_depth > 0; }

int gl_begin_own_calls(void) {
  own_call_depth++;
  int mode = CUDA_RELAXED_CAPTURE;
  gl_cuda()->ThreadExchangeStreamCaptureMode(&mode);
  return mode;
}

void gl_end_own_calls(const int *capture_mode) {
  gl_cuda()->ThreadExchangeStreamCaptureMode(&(int){*capture_mode});
  own_call_depth--;
}

int gl_cuda_elapsed(void *from, void *to, int64_t *nanoseconds) {
  float milliseconds = 0;
  const int error = gl_cuda()->EventElapsedTime(&milliseconds, from, to);
  *nanoseconds = (int64_t)((double)milliseconds * MILLISECOND);
  return error;
}

void gl_cuda_gpu_uuid(int device, char text[GL_UUID_TEXT]) {
  struct cuda_uuid gpu = {0};
  gl_cuda()->DeviceGetUuid(&gpu, device);
  gl_uuid_text("GPU", gpu.bytes, text);
}

// Under MIG, the first version of the call gives the whole GPU's UUID and the second the instance's.
static void device_uuid(int device, char text[GL_UUID_TEXT]) {
  struct cuda_uuid gpu = {0};
  struct cuda_uuid instance = {0};
  gl_cuda()->DeviceGetUuid(&gpu, device);
  const bool is_mig = !gl_cuda()->DeviceGetUuid_v2(&instance, device) && memcmp(&gpu, &instance, sizeof gpu) != 0;
  gl_uuid_text(is_mig ? "MIG" : "GPU", is_mig ? instance.bytes : gpu.bytes, text);
}

static void describe_device(int device, struct gl_text *text) {
#define ATTRIBUTE(key, name, number) {key, number},
  static const struct {
    const char *key;
    int number;
  } attributes[] = {GL_CUDA_ATTRIBUTES(ATTRIBUTE)};

  char uuid[GL_UUID_TEXT];
  char name[128] = "";
  device_uuid(device, uuid);
  gl_cuda()->DeviceGetName(name, sizeof name, device);

  gl_device_entry(text, device, uuid, name);
  for (size_t i = 0; i < COUNT(attributes); i++) {
    int value;
    if (gl_cuda()->DeviceGetAttribute(&value, attributes[i].number, device)) continue;
    gl_text_add(text, "%s=%d", attributes[i].key, value);
  }
  gl_write_entry(GL_DEVICE, text);
}

// Two threads may both do it. A repeated entry does no harm, and neither has to wait for the other.
void gl_cuda_describe_devices(void) {
  int count;
  if (LOAD(state.described) || gl_cuda()->DeviceGetCount(&count)) return;
  struct gl_text *text = malloc(sizeof *text);
  if (!text) return;
  for (int device = 0; device < count && device < GL_ORDINALS; device++) describe_device(device, text);
  free(text);
  STORE(state.described, true);
}
