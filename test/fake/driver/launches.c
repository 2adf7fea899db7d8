// The calls that launch a kernel.
#include "driver.h"

enum { MOST_THREADS_PER_BLOCK = 1024 };

static CUresult check_shape(const CUlaunchConfig *config) {
  const uint64_t blocks = (uint64_t)config->gridDimX * config->gridDimY * config->gridDimZ;
  const uint64_t threads = (uint64_t)config->blockDimX * config->blockDimY * config->blockDimZ;
  return blocks && threads && threads <= MOST_THREADS_PER_BLOCK ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// A larger stack can be made only while nothing runs.
static void grow_stack(struct context *context, unsigned bytes) {
  if (bytes <= context->stack_bytes) return;
  wait_for_context(context);
  context->stack_bytes = bytes;
}

static CUresult await_launch(const struct call *call, CUstream handle) {
  struct stream *stream;
  TRY(find_stream(call, handle, &stream));
  wait_for_stream(stream);
  return check_context(stream->context);
}

static CUresult launch(const struct call *call, const CUlaunchConfig *config, void **arguments) {
  static int64_t grids;
  if (!config) return CUDA_ERROR_INVALID_VALUE;
  TRY(check_shape(config));
  CUfunction function = call->function;
  TRY(load_function(call, &function));
  const struct kernel *kernel = kernel_of(function);
  grow_stack(call->context, kernel->stack_bytes);

  struct work plan = {
      .kind = KERNEL,
      .delay = fake_setting("driver.kernel_delay_ns", 0),
      .effect = kernel->effect,
      .kernel.function = function,
      .kernel.name = kernel->name,
      .kernel.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
      .kernel.block = {config->blockDimX, config->blockDimY, config->blockDimZ},
      .kernel.static_shared = kernel->static_shared,
      .kernel.dynamic_shared = config->sharedMemBytes,
      .kernel.grid_id = ++grids,
  };
  for (unsigned i = 0; i < kernel->argument_count; i++) {
    memcpy(&plan.kernel.arguments[i], arguments[i], sizeof(uint64_t));
  }
  plan.duration = kernel->spins ? (int64_t)plan.kernel.arguments[0] : MICROSECOND;
  TRY(submit(call, config->hStream, &plan));
  return getenv("CUDA_LAUNCH_BLOCKING") ? await_launch(call, config->hStream) : CUDA_SUCCESS;
}

#define CONFIG_OF(p)                                                                                                  \
  &(CUlaunchConfig) {                                                                                                 \
    (p)->gridDimX, (p)->gridDimY, (p)->gridDimZ, (p)->blockDimX, (p)->blockDimY, (p)->blockDimZ, (p)->sharedMemBytes, \
        (p)->hStream, NULL, 0                                                                                         \
  }

static CUresult launch_plain(const struct call *call, const cuLaunchKernel_params *p) {
  return launch(call, CONFIG_OF(p), p->kernelParams);
}

TWINS(cuLaunchKernel, _ptsz,
      (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
       unsigned block_z, unsigned shared_bytes, CUstream stream, void **arguments, void **extra),
      function, launch_plain, function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream,
      arguments, extra)

static CUresult launch_cooperative(const struct call *call, const cuLaunchCooperativeKernel_params *p) {
  return launch(call, CONFIG_OF(p), p->kernelParams);
}

TWINS(cuLaunchCooperativeKernel, _ptsz,
      (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
       unsigned block_z, unsigned shared_bytes, CUstream stream, void **arguments),
      function, launch_cooperative, function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream,
      arguments)

// Attributes change nothing: a programmatic dependent launch may overlap the kernel before it, but need not.
static CUresult launch_configured(const struct call *call, const cuLaunchKernelEx_params *p) {
  return launch(call, p->config, p->kernelParams);
}

TWINS(cuLaunchKernelEx, _ptsz, (const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra),
      function, launch_configured, config, function, arguments, extra)
