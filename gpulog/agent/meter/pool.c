// A pool of readings for each CUDA context, so that their events are made once.
#include "meter/private.h"

enum { MAX_READINGS = 16384 };

struct pool {
  struct pool *next;
  struct gl_context context;
  struct gl_spares spares;
  int made;
  void *gpu;  // NVML's handle, once energy has been asked for
};

static struct {
  struct gl_lock lock;  // guards adding a pool
  struct pool *pools;   // never removed, so they are searched with no lock
} state GL_STATE;

struct gl_context gl_reading_context(const struct reading *reading) {
  return reading->pool->context;
}

static struct pool *find_pool(u64 context_id) {
  struct pool *pool = LOAD(state.pools);
  while (pool && pool->context.id != context_id) pool = pool->next;
  return pool;
}

static struct pool *add_pool(struct gl_context context) {
  GL_HOLD(held, state.lock, PART);
  struct pool *pool = find_pool(context.id);  // another thread may have added it meanwhile
  if (pool || !held) return pool;
  pool = calloc(1, sizeof *pool);
  if (!pool) return NULL;
  pool->context = context;
  pool->next = state.pools;
  STORE(state.pools, pool);
  return pool;
}

void gl_reading_release(struct reading *reading) {
  if (!reading || ADD(reading->references, -1) > 0) return;
  if (reading->pool) {
    gl_spares_add(&reading->pool->spares, &reading->link);
  } else {
    free(reading);
  }
}

static bool make_events(struct gl_context context, struct reading *reading) {
  if (!gl_context_enter(context)) return false;
  GL_OWN_CALLS();
  int error = gl_cuda()->EventCreate(&reading->start_event, 0);
  if (!error) error = gl_cuda()->EventCreate(&reading->stop_event, 0);
  gl_context_leave();
  return !error;
}

static int make_reading(struct pool *pool, struct reading **made) {
  struct reading *reading = LOAD(pool->made) < MAX_READINGS ? calloc(1, sizeof *reading) : NULL;
  if (!reading) return GPULOG_NO_MEMORY;
  if (!make_events(pool->context, reading)) {
    free(reading);
    return GPULOG_CUDA_FAILED;
  }
  ADD(pool->made, 1);
  *made = reading;
  return GPULOG_OK;
}

static int find_gpu(struct pool *pool) {
  if (LOAD(pool->gpu)) return GPULOG_OK;
  if (!gl_context_enter(pool->context)) return GPULOG_CUDA_FAILED;
  GL_OWN_CALLS();
  int device;
  void *gpu = gl_cuda()->CtxGetDevice(&device) ? NULL : gl_nvml_gpu(device);
  gl_context_leave();
  if (!gpu) return GPULOG_NO_SENSOR;
  STORE(pool->gpu, gpu);
  return GPULOG_OK;
}

int gl_reading_take(struct gl_context context, bool energy, struct reading **taken) {
  struct pool *pool = find_pool(context.id);
  if (!pool) {
    pool = add_pool(context);
    if (!pool) return GPULOG_NO_MEMORY;
    gl_finish_at_exit();
  }
  int status = energy ? find_gpu(pool) : GPULOG_OK;
  if (status) return status;
  struct reading *reading = (struct reading *)gl_spares_take(&pool->spares);
  if (!reading) status = make_reading(pool, &reading);
  if (status) return status;

  *reading = (struct reading){
      .pool = pool,
      .start_event = reading->start_event,
      .stop_event = reading->stop_event,
      .gpu = energy ? LOAD(pool->gpu) : NULL,
      .references = 2,
  };
  *taken = reading;
  return GPULOG_OK;
}
