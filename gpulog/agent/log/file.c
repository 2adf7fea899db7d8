// The life of the process's log file.
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "log/private.h"

enum { HOST_DICTIONARY_BYTES = 2 << 20, SESSION_LENGTH = 32 };
#define WAIT_FOR_ROOM (5 * SECOND)

static struct {
  struct gl_lock lock;
  enum gl_folder_use tried;  // the most that an attempt was allowed, or 0
  struct gl_header *header;  // null until the file is ready
  struct gl_file file;
  u64 file_bytes;
  struct gl_segment segments[GL_SEGMENTS];
  unsigned segment_count;
  int64_t wait_for_room;
  bool reading;  // this process holds the reader's lock
  char folder[PATH_MAX];
} state GL_STATE;

static bool forked;                  // this process is the child of a fork
static __thread bool held_for_fork;  // this thread holds the lock across a fork

struct gl_header *gl_log_header(void) {
  return LOAD(state.header);
}
const struct gl_segment *gl_log_segment(unsigned index) { return &state.segments[index]; }
unsigned gl_log_segments(void) { return LOAD(state.segment_count); }
int64_t gl_log_wait_for_room(void) { return LOAD(state.wait_for_room); }
const char *gl_log_path(void) { return state.file.path; }

// The folder is opened for each use, so that there is one descriptor fewer to keep.
static int reopen_folder(void) { return open(state.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC); }

// Allocates the memory now, so that a full tmpfs is an error here and not a SIGBUS later.
static void *allocate_and_map(u64 bytes) {
  const int descriptor = gl_file_descriptor(&state.file);
  const off_t offset = (off_t)state.file_bytes;
  do {
    errno = posix_fallocate(descriptor, offset, (off_t)bytes);
  } while (errno == EINTR);
  if (errno) return MAP_FAILED;
  return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, descriptor, offset);
}

// Returns more bytes at the end of the file, or null after saying why not.
static char *grow(int folder, u64 bytes) {
  if (!gl_folder_admits(folder, bytes)) return NULL;
  char *memory = allocate_and_map(bytes);
  if (memory == MAP_FAILED) {
    GL_SAY_ONCE(
        "no room for a log of %llu KiB in %s (%m), so it is not recorded: free some space, or set GPULOG_DIR to a "
        "larger tmpfs",
        bytes >> 10, gl_folder_path());
    return NULL;
  }
  madvise(memory, bytes, MADV_DONTFORK);  // a mapping would keep the producer's lock alive in a child
  state.file_bytes += bytes;
  return memory;
}

static int lay_out_segment(char *memory, u64 dictionary_bytes, u64 ring_bytes) {
  struct gpulog_control *control = (struct gpulog_control *)memory;
  control->dict_bytes = dictionary_bytes;
  control->ring_bytes = ring_bytes;

  const unsigned index = state.segment_count;
  state.segments[index] = (struct gl_segment){
      .control = control,
      .dictionary = (u64 *)(memory + GL_PAGE),
      .ring = (u64 *)(memory + GL_PAGE + dictionary_bytes),
      .dictionary_words = dictionary_bytes / 8,
      .ring_words = ring_bytes / 8,
  };
  STORE(state.segment_count, index + 1);
  return (int)index;
}

int gl_log_add_segment(u64 dictionary_bytes, u64 ring_bytes) {
  GL_HOLD(held, state.lock, FILE);
  if (!held) return -1;
  if (state.segment_count == GL_SEGMENTS) {
    GL_SAY_ONCE("more than %d CUDA contexts have opened a log, so the rest log nothing", GL_SEGMENTS - 1);
    return -1;
  }
  GL_SCOPED_DESCRIPTOR folder = reopen_folder();
  char *memory = grow(folder, GL_PAGE + dictionary_bytes + ring_bytes);
  if (!memory) return -1;

  const int index = lay_out_segment(memory, dictionary_bytes, ring_bytes);
  STORE(state.header->segments, state.segment_count);
  gl_log_wake_reader();
  return index;
}

static void new_session(char session[SESSION_LENGTH + 1]) {
  u64 id[2] = {(u64)gl_wall_clock(), (u64)getpid()};
  const bool random = getrandom(id, sizeof id, GRND_NONBLOCK) >= 0;
  if (!random) id[1] ^= (uintptr_t)&id << 20;
  snprintf(session, SESSION_LENGTH + 1, "%016llx%016llx", id[0], id[1]);
}

// Maps the header and the host's segment, and describes the process.
static struct gl_header *lay_out_file(int folder, const char *session) {
  const u64 ring_bytes = gl_env_size("GPULOG_HOST_RING", 4 << 20, 64 << 10, 256 << 20);
  char *memory = grow(folder, 2 * GL_PAGE + HOST_DICTIONARY_BYTES + ring_bytes);
  if (!memory) return NULL;

  struct gl_header *header = (struct gl_header *)memory;
  *header = (struct gl_header){.preamble = {.magic = GL_MAGIC, .version = GL_VERSION}, .segments = 1};
  lay_out_segment(memory + GL_PAGE, HOST_DICTIONARY_BYTES, ring_bytes);

  static struct gl_text facts;  // too large for a small stack; the lock guards it
  gl_process_facts(&facts, session);
  gl_write_entry(GL_PROCESS, &facts);
  return header;
}

// Locks and fills in the file before it gives it the name that exporters look for.
static void create(int folder) {
  char session[SESSION_LENGTH + 1];
  new_session(session);
  static char path[PATH_MAX + 64];  // too large for a small stack; the lock guards it
  char temporary[SESSION_LENGTH + 16];
  snprintf(path, sizeof path, "%s/%s.gpulog", state.folder, session);
  snprintf(temporary, sizeof temporary, "%s.gpulog.tmp", session);

  const int descriptor = gl_folder_create_file(folder, temporary, O_RDWR | O_EXCL);
  const bool locked = descriptor >= 0 && gl_file_adopt(&state.file, descriptor, path, O_RDWR | O_NOFOLLOW) &&
                      gl_lock_byte(state.file.descriptor, PRODUCER_BYTE);
  if (!locked) {
    GL_SAY_ONCE("cannot create a log in %s (%m), so nothing is recorded: check who may write there", gl_folder_path());
  }
  struct gl_header *header = locked ? lay_out_file(folder, session) : NULL;
  if (!header) {
    unlinkat(folder, temporary, 0);
    gl_file_close(&state.file);
    return;
  }

  const bool saving = gl_saver_open(forked);
  if (saving) gl_log_claim_reading();
  renameat(folder, temporary, AT_FDCWD, path);
  STORE(state.header, header);
  if (saving) gl_saver_start();
}

static void try_to_open(enum gl_folder_use use) {
  static const char *const when_full[] = {"drop", "wait", NULL};
  GL_HOLD(held, state.lock, FILE);
  if (!held || state.tried >= use) return;

  const bool waits = gl_env_choice("GPULOG_WHEN_FULL", 0, when_full);
  STORE(state.wait_for_room, waits ? WAIT_FOR_ROOM : 0);
  const bool make_folder = use == GL_MAKE_FOLDER || gl_env("GPULOG_FILE");
  GL_SCOPED_DESCRIPTOR folder = gl_folder_open(make_folder, state.folder);
  if (folder >= 0) create(folder);

  // Only a missing folder is worth another try.
  STORE(state.tried, folder >= 0 ? GL_MAKE_FOLDER : use);
}

bool gl_log_open(enum gl_folder_use use) {
  if (LOAD(state.tried) < use) {
    const int program_errno = errno;
    try_to_open(use);
    errno = program_errno;
  }
  return gl_log_header();
}

bool gl_log_in_memory(void) {
  struct statfs file_system;
  const bool unknown = fstatfs(gl_file_descriptor(&state.file), &file_system);
  return unknown || file_system.f_type == TMPFS_MAGIC;
}

void gl_log_wake_reader(void) {
  const int program_errno = errno;
  futimens(gl_file_descriptor(&state.file), NULL);  // the exporter watches the folder
  gl_saver_wake();
  errno = program_errno;
}

bool gl_log_has_exporter(void) {
  GL_SCOPED_DESCRIPTOR folder = reopen_folder();
  return folder >= 0 && gl_folder_has_exporter(folder);
}

bool gl_log_claim_reading(void) {
  if (LOAD(state.reading)) return true;
  if (!gl_lock_byte(gl_file_descriptor(&state.file), READER_BYTE)) return false;
  STORE(state.reading, true);
  return true;
}

bool gl_log_is_read_here(void) { return LOAD(state.reading); }

void gl_log_end(bool complete) {
  if (!gl_log_header()) return;
  gl_saver_finish(complete);
  gl_warn_if_unread();
  if (gl_log_is_read_here() && !gl_scan_has_unread()) unlink(gl_log_path());
  if (complete) STORE(state.header->closed, 1);
}

// A child that was forked while the file was being made would hold its lock without knowing.
void gl_log_before_fork(void) { held_for_fork = gl_lock_enter(&state.lock, GL_RANK_FILE); }

void gl_log_after_fork_in_parent(void) {
  if (held_for_fork) gl_lock_leave(&state.lock, GL_RANK_FILE);
}

// The child lets go of its parent's files, and makes its own if it ever needs them.
void gl_log_after_fork_in_child(void) {
  gl_log_after_fork_in_parent();
  gl_file_close(&state.file);
  gl_saver_forked();
  forked = true;
}
