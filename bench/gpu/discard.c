// The least that any kernel tracer can cost: an injected library that has CUPTI record kernels, and discards them.
#include <stdint.h>

#include "load_cupti.h"

enum {
  BUFFER_BYTES = 256 << 10,
  CONCURRENT_KERNEL = 10,  // CUPTI's kind of activity
};

static void buffer_requested(uint8_t **buffer, size_t *size, size_t *most_records) {
  *buffer = malloc(BUFFER_BYTES);
  *size = BUFFER_BYTES;
  *most_records = 0;  // no limit
}

static void buffer_completed(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid) {
  (void)context;
  (void)stream;
  (void)size;
  (void)valid;
  free(buffer);
}

// The driver calls this when CUDA_INJECTION64_PATH names the library.
int InitializeInjection(void) {
  void *cupti = load_cupti();
  int (*register_callbacks)(void *, void *) = dlsym(cupti, "cuptiActivityRegisterCallbacks");
  int (*enable)(int) = dlsym(cupti, "cuptiActivityEnable");
  if (register_callbacks(buffer_requested, buffer_completed)) abort();
  if (enable(CONCURRENT_KERNEL)) abort();
  return 1;
}
