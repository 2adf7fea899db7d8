// What the parts of libgpulog share. Locks are taken in this order: the worker's, a part's own,
// gl_log.mutex. No CUDA, CUPTI or OpenCL call is made under gl_log.mutex.
#ifndef GPULOG_AGENT_H
#define GPULOG_AGENT_H

#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../include/gpulog/host.h"
#include "records.h"

#define EXPORT __attribute__((visibility("default")))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define LOAD(x) __atomic_load_n(&(x), __ATOMIC_ACQUIRE)
#define STORE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELEASE)
#define MS 1000000LL

// Holds a mutex until the end of the scope.
#define HOLD(mutex) \
  __attribute__((cleanup(gl_unlock), unused)) pthread_mutex_t *held_ = (pthread_mutex_lock(&(mutex)), &(mutex))
static inline void gl_unlock(pthread_mutex_t **mutex) { pthread_mutex_unlock(*mutex); }

// Says something on standard error, the first time that this line is reached.
#define SAY_ONCE(...)                                       \
  do {                                                      \
    static atomic_bool said;                                \
    if (!atomic_exchange(&said, true)) gl_say(__VA_ARGS__); \
  } while (0)

static inline int64_t gl_clock(clockid_t id) {
  struct timespec t;
  clock_gettime(id, &t);
  return t.tv_sec * 1000 * MS + t.tv_nsec;
}

static inline struct timespec gl_deadline(int ms) {
  const int64_t t = gl_clock(CLOCK_REALTIME) + ms * MS;
  return (struct timespec){t / (1000 * MS), t % (1000 * MS)};
}

// util.c
void gl_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *gl_env(const char *name);  // null when empty
int gl_choice(const char *name, int fallback, const char *const *choices);
u64 gl_size(const char *name, u64 fallback, u64 least, u64 most);
void *gl_first_copy(const char *name, void *own);
struct gl_symbol {
  const char *name;
  void *slot;
};
const char *gl_bind(void *library, const struct gl_symbol *symbols, size_t n);  // the first missing name, or null

// A map from non-zero keys, which grows. A value of 0 means none.
struct gl_map {
  struct gpulog_slot *slots;
  size_t size, used;
};
u64 gl_map_get(const struct gl_map *map, u64 key);
void gl_map_remove(struct gl_map *map, u64 key);
bool gl_map_put(struct gl_map *map, u64 key, u64 value);

// The body of a frame that holds an id and then strings.
struct gl_text {
  size_t bytes;
  u64 body[2050];
};
void gl_text_add(struct gl_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
static inline size_t gl_text_words(const struct gl_text *text) { return 1 + (text->bytes + 7) / 8; }

// log.c
struct gl_segment {
  struct gpulog_control *control;
  u64 *dict, *ring, dict_words, ring_words;
};
extern struct gl_log {
  pthread_mutex_t mutex;
  struct gl_header *header;  // null until the file is ready
  struct gl_segment segments[GL_SEGMENTS];
  unsigned count;
  unsigned generation;  // grows in the child of a fork, where ids of names no longer hold
  int fd, folder;
  char name[64];
  u64 bytes, wait_ns;
  int64_t wall_offset;  // from the monotonic clock
} gl_log;
bool gl_open(bool create_folder);
int gl_add_segment(u64 dict_bytes, u64 ring_bytes);  // its index, or -1 after saying why
void gl_log_forked(void);

// folder.c
enum { GL_PRODUCER_BYTE, GL_READER_BYTE };
int gl_folder_open(bool create);
int gl_folder_create(int folder, const char *name, int flags);
bool gl_folder_admits(int folder, u64 bytes);
bool gl_folder_held(int folder);
bool gl_lock(int fd, int byte);
const char *gl_folder_path(void);

// facts.c
void gl_process_facts(struct gl_text *text);

// ring.c
bool gl_entry(unsigned kind, const u64 *body, size_t words);  // under gl_log.mutex
void gl_text_frame(unsigned kind, const struct gl_text *text);
void gl_records(unsigned kind, u64 *body, size_t count, size_t size);  // the records start at body[1]
void gl_wake_exporter(void);
void gl_drop(int reason, u64 records);
uint32_t gl_name(const char *name);
const char *gl_name_text(uint32_t id);
void gl_ring_forked(void);
extern unsigned gl_threshold;
#define WRITE_RECORD(kind, record)                      \
  do {                                                  \
    struct {                                            \
      u64 array;                                        \
      __typeof__(record) only;                          \
    } body_ = {0, record};                              \
    gl_records(kind, (u64 *)&body_, 1, sizeof(record)); \
  } while (0)

// worker.c. A tick returns the most milliseconds until the next.
enum { GL_IDLE_MS = 100 };
void gl_worker_start(void);
void gl_wake(void);
void gl_finish_at_exit(void);

// reader.c
void gl_reader_begin(void);
int gl_reader_tick(void);
void gl_reader_finish(void);
void gl_reader_forked(void);

// device.c
int gl_device_tick(void);
void gl_device_forked(void);
void gl_device_bind(void *variable);
void gl_device_anchor(void);
bool gl_device_owns(uint32_t context, uint32_t stream);
bool gl_device_anchored(uint32_t context, struct gl_anchor *anchor);

// cupti.c
extern bool gl_cupti_on;
int gl_cupti_tick(void);
void gl_cupti_finish(void);
void gl_cupti_forked(void);
void gl_cupti_region(u64 id);
uint32_t gl_cupti_context(void *context);
uint32_t gl_cupti_stream(void *context, void *stream);

// region.c
void gl_region_begin(struct gl_region *region, const struct gl_caller *caller);
bool gl_region_end(struct gl_region *region);  // false if it did not begin on this thread
u64 gl_region_current(void);
u64 gl_region_id(u64 parent);
uint32_t gl_thread(void);
bool gl_parse_traceparent(const char *text, struct gl_caller *caller);
void gl_region_forked(void);

// collect.c
int gl_collect_tick(void);
void gl_collect_finish(void);
void gl_collect_forked(void);

// energy.c
int gl_energy_tick(void);
void gl_energy_forked(void);

// opencl.c
int gl_opencl_tick(void);
void gl_opencl_finish(void);
void gl_opencl_forked(void);

#endif
