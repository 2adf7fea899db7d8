// The kernels that the fake knows by name. Each does what its PTX in program/kernels.c does, and
// takes a microsecond unless it waits for something. All arguments have 64 bits.
#include "driver.h"

#define GATE_LIMIT (60 * SECOND)

// Runs until the host sets a word.
static CUresult gate(const struct work *work) {
  const uint64_t *open = resolve(work->kernel.arguments[0], sizeof *open);
  if (!open) return CUDA_ERROR_ILLEGAL_ADDRESS;
  const bool passes = __atomic_load_n(open, __ATOMIC_ACQUIRE) || work->duration > GATE_LIMIT;
  return passes ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static CUresult fault(const struct work *work) { return CUDA_ERROR_ILLEGAL_ADDRESS; }

// The global timer runs at the wall clock's pace, and the script says how far behind it.
static CUresult read_clock(const struct work *work) {
  static int64_t offset;
  if (!offset) offset = fake_clock(CLOCK_REALTIME) - fake_now() - fake_setting("driver.clock_lag_ms", 0) * MILLISECOND;

  uint64_t *to = resolve(work->kernel.arguments[0], sizeof *to);
  if (!to) return CUDA_ERROR_ILLEGAL_ADDRESS;
  __atomic_store_n(to, (uint64_t)(work->start + offset), __ATOMIC_RELEASE);
  return CUDA_SUCCESS;
}

static CUresult copy_words(const struct work *work) {
  const uint64_t count = work->kernel.arguments[2];
  uint64_t *to = resolve(work->kernel.arguments[0], count * sizeof *to);
  const uint64_t *from = resolve(work->kernel.arguments[1], count * sizeof *from);
  if (!to || !from) return CUDA_ERROR_ILLEGAL_ADDRESS;
  for (uint64_t i = 0; i < count; i++) __atomic_store_n(&to[i], from[i], __ATOMIC_RELEASE);
  return CUDA_SUCCESS;
}

static CUresult step(const struct work *work) {
  uint64_t *word = resolve(work->kernel.arguments[1], sizeof *word);
  if (!word) return CUDA_ERROR_ILLEGAL_ADDRESS;
  *word = *word * 31 + work->kernel.arguments[2];
  return CUDA_SUCCESS;
}

static const struct kernel kernels[] = {
    {.name = "empty"},
    {.name = "shaped", .static_shared = 1024},
    {.name = "spin", .argument_count = 1, .spins = true},
    {.name = "other_spin", .argument_count = 1, .spins = true},
    {.name = "step", .argument_count = 3, .spins = true, .effect = step},
    {.name = "deep", .stack_bytes = 2048},
    {.name = "gate", .argument_count = 1, .effect = gate},
    {.name = "fault", .effect = fault},
    {.name = "read_clock", .argument_count = 1, .effect = read_clock},
    {.name = "copy_words", .argument_count = 3, .effect = copy_words},

    // The injected library's own.
    {.name = "gpulog_clock", .argument_count = 1, .effect = read_clock},
    {.name = "gpulog_empty"},
    {.name = "gpulog_empty_wide"},
};

const struct kernel *find_kernel(const char *name) {
  for (size_t i = 0; i < COUNT(kernels); i++) {
    if (strcmp(kernels[i].name, name) == 0) return &kernels[i];
  }
  fake_crash("a module has a kernel that driver/kernels.c lacks");
}
