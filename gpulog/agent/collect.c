// Pooled pairs of CUDA events, and their collection in the background.
#include "meter.h"

enum { MOST_READINGS = 16384, WAKE_EVERY = 2048 };
#define SHORTEST_ENERGY (1000 * MS)  // the counter moves ten times a second

struct gl_pool {
  struct gl_context context;
  struct gl_reading *spare;
  struct gl_pool *next;
  unsigned made;
  bool board_sought;
  void *board;
  u64 millijoules;  // as of energy_time
  int64_t energy_time;
};

static pthread_mutex_t collecting = PTHREAD_MUTEX_INITIALIZER;  // guards `waiting` and the results
static struct gl_reading *waiting;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;  // guards the pools and `fresh`
static struct gl_pool *pools;
static struct gl_reading *fresh, **fresh_end = &fresh;
static unsigned submitted;

void gl_reading_release(struct gl_reading *r) {
  if (!r || __atomic_sub_fetch(&r->references, 1, __ATOMIC_ACQ_REL)) return;
  if (!r->pool) return free(r);
  HOLD(mutex);
  r->next = r->pool->spare;
  r->pool->spare = r;
}

// Under mutex, with the context current.
static int take(struct gl_context context, bool energy, struct gl_reading **reading) {
  struct gl_pool *p = pools;
  while (p && p->context.id != context.id) p = p->next;
  if (!p) {
    p = calloc(1, sizeof *p);
    if (!p) return GPULOG_NO_MEMORY;
    *p = (struct gl_pool){.context = context, .next = pools};
    pools = p;
    gl_finish_at_exit();
  }
  int device;
  if (energy && !p->board_sought && !cu.CtxGetDevice(&device)) p->board = gl_board(device);
  p->board_sought |= energy;
  if (energy && !p->board) return GPULOG_NO_SENSOR;
  struct gl_reading *r = p->spare;
  if (r) {
    p->spare = r->next;
  } else {
    RELAXED;
    r = p->made < MOST_READINGS ? calloc(1, sizeof *r) : NULL;
    if (!r) return GPULOG_NO_MEMORY;
    if (cu.EventCreate(&r->start, 0) || cu.EventCreate(&r->stop, 0)) {
      free(r);
      return GPULOG_CUDA_FAILED;
    }
    p->made++;
  }
  *r = (struct gl_reading){.pool = p, .start = r->start, .stop = r->stop, .references = 2, .board = energy ? p->board : NULL};
  *reading = r;
  return GPULOG_OK;
}

// An event that is recorded during a capture would become part of the program's graph.
static int check_stream(void *stream) {
  enum { CAPTURE_IMPLICIT = 906 };
  int capturing = 0, error = cu.StreamIsCapturing(stream, &capturing);
  return capturing || error == CAPTURE_IMPLICIT ? GPULOG_NOT_MEASURED : error ? GPULOG_CUDA_FAILED : GPULOG_OK;
}

static void enqueue(struct gl_reading *r) {
  HOLD(mutex);
  *fresh_end = r;
  fresh_end = &r->next;
  if (r->board || ++submitted % WAKE_EVERY == 0) gl_wake();
}

int gl_reading_start(struct gl_reading **reading, void *stream, bool energy) {
  struct gl_context context;
  const bool is_default = (uintptr_t)stream <= 2;
  if (is_default ? gl_context_current(&context) : cu.StreamGetCtx(stream, &context.handle) || cu.CtxGetId(context.handle, &context.id)) {
    return GPULOG_CUDA_FAILED;
  }
  int status = check_stream(stream);
  if (status) return status;
  void *current = NULL;
  const bool foreign = !is_default && (cu.CtxGetCurrent(&current) || current != context.handle);
  if (foreign) cu.CtxPushCurrent_v2(context.handle);
  {
    HOLD(mutex);
    status = take(context, energy, reading);
  }
  if (foreign) cu.CtxPopCurrent_v2(&current);
  if (status) return status;
  if (cu.EventRecord((*reading)->start, stream)) {
    (*reading)->references = 1;
    gl_reading_release(*reading);
    *reading = NULL;
    return GPULOG_CUDA_FAILED;
  }
  if (energy) enqueue(*reading);  // the counter is first read when the GPU reaches the start
  return GPULOG_OK;
}

int gl_reading_stop(struct gl_reading *r, void *stream) {
  r->status = check_stream(stream);
  if (!r->status && cu.EventRecord(r->stop, stream)) r->status = GPULOG_CUDA_FAILED;
  return r->status;
}

void gl_reading_submit(struct gl_reading *r, const struct gl_region *region) {
  r->region = *region;
  STORE(r->stopped, true);
  if (!r->board) enqueue(r);
}

// A reading takes milliseconds, so readings that are close together share one.
static bool board_energy(struct gl_pool *p) {
  const int64_t now = gl_clock(CLOCK_MONOTONIC);
  if (now - p->energy_time < 20 * MS) return true;
  if (!gl_board_energy(p->board, &p->millijoules)) return false;
  p->energy_time = now;
  return true;
}

// Takes a reading as far as the GPU has come, and reports whether it is done. Under `collecting`.
static bool advance(struct gl_reading *r, bool alive, bool giving_up) {
  if (r->done) return true;
  struct gl_pool *p = r->pool;
  if (r->board && !r->first_time && alive && !cu.EventQuery(r->start) && board_energy(p)) {
    r->first_millijoules = p->millijoules;
    r->first_time = p->energy_time;
  }
  if (!LOAD(r->stopped)) return false;
  float ms = 0;
  if (!r->status) {
    const int error = alive ? cu.EventElapsedTime(&ms, r->start, r->stop) : -1;
    if (error == CU_NOT_READY && !giving_up) return false;
    if (error) r->status = GPULOG_CUDA_FAILED;
  }
  r->energy_status = r->status;
  if (!r->status) {
    r->region.device_time = (int64_t)((double)ms * MS);
    r->region.flags |= GL_HAS_DEVICE_TIME;
  } else if (r->status != GPULOG_NOT_MEASURED) {
    gl_drop(GPULOG_TRACER, 1);
  }
  if (r->board && !r->status) {
    r->energy_status = r->region.device_time < SHORTEST_ENERGY ? GPULOG_TOO_SHORT : r->first_time && board_energy(p) ? GPULOG_OK : GPULOG_NO_SENSOR;
    if (!r->energy_status) {
      r->region.energy[GPU] = (double)(p->millijoules - r->first_millijoules) / 1e3;
      r->region.flags |= GL_HAS_ENERGY << GPU;
    }
  }
  WRITE_RECORD(GL_REGION, r->region);
  STORE(r->done, true);
  return true;
}

void gl_reading_wait(struct gl_reading *r) {
  if (!r->pool) {
    while (!LOAD(r->done)) usleep(20);
  } else if (!LOAD(r->done)) {
    RELAXED;
    const bool alive = gl_context_alive(r->pool->context);
    if (alive && !r->status) cu.EventSynchronize(r->stop);
    HOLD(collecting);
    advance(r, alive, true);
  }
}

static int collect(bool giving_up) {
  HOLD(collecting);
  struct gl_reading **link = &waiting;
  while (*link) link = &(*link)->next;
  {
    HOLD(mutex);
    *link = fresh;
    fresh = NULL;
    fresh_end = &fresh;
  }
  if (!waiting) return GL_IDLE_MS;
  RELAXED;
  int soonest = GL_IDLE_MS, unready = 0;
  for (link = &waiting; *link;) {
    struct gl_reading *r = *link;
    // The GPU mostly finishes in order, so after many that are not ready the rest can wait.
    const bool worth_asking = giving_up || r->board || unready < 64;
    if (worth_asking && advance(r, gl_context_alive(r->pool->context), giving_up)) {
      *link = r->next;
      gl_reading_release(r);
      continue;
    }
    if (r->board) soonest = 5;
    unready++;
    link = &r->next;
  }
  return soonest;
}

int gl_collect_tick(void) { return collect(false); }
void gl_collect_finish(void) { collect(true); }

void gl_collect_forked(void) {
  collecting = mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  pools = NULL;
  waiting = fresh = NULL;
  fresh_end = &fresh;
}
