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

// Makes sure that a pool has a spare pair, and its board if that is wanted. Under mutex.
static int stock(struct gl_pool *p, bool energy) {
  if (cu.CtxPushCurrent_v2(p->context.handle)) return GPULOG_CUDA_FAILED;
  RELAXED;
  int device, status = GPULOG_OK;
  if (energy && !p->board_sought && !cu.CtxGetDevice(&device)) p->board = gl_board(device);
  p->board_sought |= energy;
  if (!p->spare) {
    struct gl_reading *r = p->made < MOST_READINGS ? calloc(1, sizeof *r) : NULL;
    status = !r                                                            ? GPULOG_NO_MEMORY
             : cu.EventCreate(&r->start, 0) || cu.EventCreate(&r->stop, 0) ? GPULOG_CUDA_FAILED
                                                                           : GPULOG_OK;
    if (status) free(r);
    p->spare = status ? NULL : r;
    p->made += !status;
  }
  cu.CtxPopCurrent_v2(&(void *){NULL});
  return energy && !p->board ? GPULOG_NO_SENSOR : status;
}

static int take(struct gl_context context, bool energy, struct gl_reading **reading) {
  HOLD(mutex);
  struct gl_pool *p = pools;
  while (p && p->context.id != context.id) p = p->next;
  if (!p) {
    p = calloc(1, sizeof *p);
    if (!p) return GPULOG_NO_MEMORY;
    *p = (struct gl_pool){.context = context, .next = pools};
    pools = p;
    gl_finish_at_exit();
  }
  const int status = p->spare && (!energy || p->board) ? GPULOG_OK : stock(p, energy);
  if (status) return status;
  struct gl_reading *r = p->spare;
  p->spare = r->next;
  *r = (struct gl_reading){
      .pool = p, .start = r->start, .stop = r->stop, .references = 2, .board = energy ? p->board : NULL};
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

// Asks the driver only about a stream that is not the thread's last.
static int context_of(void *stream, struct gl_context *context) {
  static __thread struct {
    u64 stream;
    struct gl_context context;
  } last;
  const u64 identity = gl_stream_identity(stream);
  if (!identity) return -1;
  if ((uintptr_t)stream <= 2) return gl_context_current(context);
  if (identity != last.stream || !gl_context_alive(last.context)) {
    last.stream = 0;
    if (cu.StreamGetCtx(stream, &last.context.handle) || cu.CtxGetId(last.context.handle, &last.context.id)) return -1;
    last.stream = identity;
  }
  *context = last.context;
  return 0;
}

int gl_reading_start(struct gl_reading **reading, void *stream, bool energy) {
  struct gl_context context;
  int status = context_of(stream, &context) ? GPULOG_CUDA_FAILED : check_stream(stream);
  if (!status) status = take(context, energy, reading);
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
  r->status = gl_stream_identity(stream) ? check_stream(stream) : GPULOG_CUDA_FAILED;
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
    r->energy_status = r->region.device_time < SHORTEST_ENERGY ? GPULOG_TOO_SHORT
                       : r->first_time && board_energy(p)      ? GPULOG_OK
                                                               : GPULOG_NO_SENSOR;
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
