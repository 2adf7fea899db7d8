// The life of the process's log file.
#include "agent.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>

struct gl_log gl_log = {.mutex = PTHREAD_MUTEX_INITIALIZER, .fd = -1, .folder = -1};

static int tried;  // 1 after trying an existing folder, 2 after trying to create one

// Allocates the memory now, so that a full tmpfs is an error here and not a SIGBUS later.
static char *grow(u64 bytes) {
  if (!gl_folder_admits(gl_log.folder, bytes)) return NULL;
  int error;
  do {
    error = posix_fallocate(gl_log.fd, (off_t)gl_log.bytes, (off_t)bytes);
  } while (error == EINTR);
  char *memory =
      error ? MAP_FAILED
            : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, gl_log.fd, (off_t)gl_log.bytes);
  if (memory == MAP_FAILED) {
    SAY_ONCE(
        "no room for a log of %llu KiB in %s (%s), so it is not recorded: free some space, or set GPULOG_DIR to a "
        "larger tmpfs",
        bytes >> 10, gl_folder_path(), strerror(error ? error : errno));
    return NULL;
  }
  madvise(memory, bytes, MADV_DONTFORK);  // a mapping would keep the lock alive in a child
  gl_log.bytes += bytes;
  return memory;
}

static int add_segment(char *memory, u64 dict_bytes, u64 ring_bytes) {
  struct gpulog_control *control = (struct gpulog_control *)memory;
  control->dict_bytes = dict_bytes;
  control->ring_bytes = ring_bytes;
  u64 *dict = (u64 *)(memory + GL_PAGE);
  gl_log.segments[gl_log.count] =
      (struct gl_segment){control, dict, dict + dict_bytes / 8, dict_bytes / 8, ring_bytes / 8};
  STORE(gl_log.count, gl_log.count + 1);
  return (int)gl_log.count - 1;
}

int gl_add_segment(u64 dict_bytes, u64 ring_bytes) {
  HOLD(gl_log.mutex);
  if (gl_log.count == GL_SEGMENTS) {
    SAY_ONCE("more than %d CUDA contexts have opened a log, so the rest log nothing", GL_SEGMENTS - 1);
    return -1;
  }
  char *memory = grow(GL_PAGE + dict_bytes + ring_bytes);
  if (!memory) return -1;
  int index = add_segment(memory, dict_bytes, ring_bytes);
  STORE(gl_log.header->segments, gl_log.count);
  gl_wake_exporter();
  return index;
}

// Locks and fills in the file before it gives it the name that exporters look for.
static bool create(void) {
  static struct gl_text facts;
  u64 id[2] = {(u64)gl_clock(CLOCK_REALTIME), (u64)getpid()};
  if (getrandom(id, sizeof id, GRND_NONBLOCK) < 0) id[1] ^= (uintptr_t)&id << 20;
  snprintf(gl_log.name, sizeof gl_log.name, "%016llx%016llx.gpulog", id[0], id[1]);
  char temporary[80];
  snprintf(temporary, sizeof temporary, "%s.tmp", gl_log.name);
  gl_log.fd = gl_folder_create(gl_log.folder, temporary, O_RDWR | O_EXCL);
  bool locked = gl_log.fd >= 0 && gl_lock(gl_log.fd, GL_PRODUCER_BYTE);
  if (!locked)
    SAY_ONCE("cannot create a log in %s (%m), so nothing is recorded: check who may write there", gl_folder_path());

  const u64 dict_bytes = 2 << 20, ring_bytes = gl_size("GPULOG_HOST_RING", 4 << 20, 64 << 10, 256 << 20);
  char *memory = locked ? grow(2ULL * GL_PAGE + dict_bytes + ring_bytes) : NULL;
  if (!memory) {
    unlinkat(gl_log.folder, temporary, 0);
    return false;
  }
  struct gl_header *header = (struct gl_header *)memory;
  *header = (struct gl_header){.preamble = {GL_MAGIC, GL_VERSION, 0, {0}}, .segments = 1};
  add_segment(memory + GL_PAGE, dict_bytes, ring_bytes);
  facts.bytes = 0;
  gl_process_facts(&facts);
  gl_entry(GL_PROCESS, facts.body, gl_text_words(&facts));
  gl_reader_begin();
  renameat(gl_log.folder, temporary, gl_log.folder, gl_log.name);
  STORE(gl_log.header, header);
  return true;
}

static void let_go(void) {
  if (gl_log.fd >= 0) close(gl_log.fd);
  if (gl_log.folder >= 0) close(gl_log.folder);
  gl_log.fd = gl_log.folder = -1;
}

// Reports whether there is a log. An injected library makes none where there is no folder.
bool gl_open(bool create_folder) {
  if (LOAD(gl_log.header)) return true;
  if (LOAD(tried) > create_folder) return LOAD(gl_log.header);
  static const char *const when_full[] = {"drop", "wait", NULL};
  int saved = errno;
  HOLD(gl_log.mutex);
  if (!gl_log.header && tried <= create_folder) {
    STORE(gl_log.wall_offset, gl_clock(CLOCK_REALTIME) - gl_clock(CLOCK_MONOTONIC));
    gl_log.wait_ns = gl_choice("GPULOG_WHEN_FULL", 0, when_full) ? 5000 * MS : 0;
    gl_log.folder = gl_folder_open(create_folder || gl_env("GPULOG_FILE"));
    bool had_folder = gl_log.folder >= 0;
    if (had_folder && create()) {
      gl_worker_start();
    } else {
      let_go();
    }
    STORE(tried, had_folder ? 2 : 1 + create_folder);
  }
  errno = saved;
  return gl_log.header;
}

// The child lets go of its parent's file, and makes its own if it ever needs one.
void gl_log_forked(void) {
  let_go();
  gl_log =
      (struct gl_log){.mutex = PTHREAD_MUTEX_INITIALIZER, .fd = -1, .folder = -1, .generation = gl_log.generation + 1};
  tried = 0;
}
