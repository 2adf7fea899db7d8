// The life of the process's log file.
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "log/private.h"

enum { SESSION_LENGTH = 32 };
#define WAIT_FOR_ROOM (5 * SECOND)

static struct {
  struct gl_lock lock;
  enum gl_folder_use tried;  // the most that an attempt was allowed, or 0
  struct gl_header *header;  // null until the file is ready
  struct gl_file file;
  int64_t wait_for_room;
  bool reading;  // this process holds the reader's lock
  bool removal_reported;
  char folder[PATH_MAX];
  ino_t folder_inode;
} state GL_STATE;

static bool forked;                  // this process is the child of a fork
static __thread bool held_for_fork;  // this thread holds the lock across a fork

struct gl_header *gl_log_header(void) {
  return LOAD(state.header);
}
struct gl_lock *gl_log_lock(void) {
  return &state.lock;
}
int gl_log_descriptor(void) { return gl_file_descriptor(&state.file); }
int64_t gl_log_wait_for_room(void) { return LOAD(state.wait_for_room); }
const char *gl_log_path(void) { return state.file.path; }

// The folder is opened for each use, so that there is one descriptor fewer to keep.
int gl_log_open_folder(void) {
  const int folder = open(state.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  struct stat status;
  const bool same =
      !fstat(folder, &status) && status.st_dev == state.file.device && status.st_ino == state.folder_inode;
  if (same) return folder;
  gl_close_descriptor(&folder);
  return -1;
}

static void new_session(char session[SESSION_LENGTH + 1]) {
  u64 id[2] = {(u64)gl_wall_clock(), (u64)getpid()};
  const bool random = getrandom(id, sizeof id, GRND_NONBLOCK) >= 0;
  if (!random) id[1] ^= (uintptr_t)&id << 20;
  snprintf(session, SESSION_LENGTH + 1, "%016llx%016llx", id[0], id[1]);
}

// Maps the header and the host's segment, and describes the process.
static struct gl_header *lay_out_file(int folder, const char *session) {
  struct gl_header *header = gl_log_lay_out(folder);
  if (!header) return NULL;
  header->closed = 1;  // until gl_log_expect_late_records, the process can end in any way and lose nothing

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

  struct stat folder_status;
  if (!fstat(folder, &folder_status)) state.folder_inode = folder_status.st_ino;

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
  gl_folder_publish(folder, temporary, path);
  STORE(state.header, header);
  if (saving) gl_saver_start();
}

static void try_to_open(enum gl_folder_use use) {
  static const char *const when_full[] = {"drop", "wait", NULL};
  GL_HOLD(held, state.lock, FILE);
  if (!held || state.tried >= use) return;

  const bool waits = gl_env_choice("GPULOG_WHEN_FULL", 0, when_full);
  STORE(state.wait_for_room, waits ? WAIT_FOR_ROOM : 0);
  const bool make_folder = use == GL_MAKE_FOLDER || gl_env("GPULOG_DIR") || gl_env("GPULOG_FILE");
  GL_SCOPED_DESCRIPTOR folder = gl_folder_open(make_folder, state.folder);
  if (folder >= 0) create(folder);

  // Only a folder that was not ours to make is worth another try.
  STORE(state.tried, folder >= 0 || make_folder ? GL_MAKE_FOLDER : use);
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
  const bool unknown = fstatfs(gl_log_descriptor(), &file_system);
  return unknown || file_system.f_type == TMPFS_MAGIC;
}

void gl_log_wake_reader(void) {
  const int program_errno = errno;
  futimens(gl_log_descriptor(), NULL);  // the exporter watches the folder
  gl_saver_wake();
  errno = program_errno;
}

bool gl_log_has_exporter(void) {
  GL_SCOPED_DESCRIPTOR folder = gl_log_open_folder();
  return gl_folder_has_exporter(folder);
}

bool gl_log_claim_reading(void) {
  if (LOAD(state.reading)) return true;
  if (!gl_lock_byte(gl_log_descriptor(), READER_BYTE)) return false;
  STORE(state.reading, true);
  return true;
}

bool gl_log_is_read_here(void) { return LOAD(state.reading); }

bool gl_log_report_if_removed(void) {
  if (LOAD(state.removal_reported)) return true;
  const int descriptor = gl_log_descriptor();
  struct stat status;
  if (fstat(descriptor, &status) || status.st_nlink > 0 || gl_byte_is_locked(descriptor, READER_BYTE)) return false;
  if (EXCHANGE(state.removal_reported, true)) return true;

  gl_say("this program's log in %s was removed and no exporter has it open, so what it writes is lost", state.folder);
  gl_folder_mark_removed(state.folder, strrchr(gl_log_path(), '/') + 1);
  return true;
}

// An exporter counts a log as lost if it sees it removed, but not if it sees it renamed.
static void remove_own_log(void) {
  GL_SCOPED_DESCRIPTOR folder = gl_log_open_folder();
  const char *name = strrchr(gl_log_path(), '/') + 1;
  char temporary[SESSION_LENGTH + 16];
  snprintf(temporary, sizeof temporary, "%s.tmp", name);
  if (!renameat(folder, name, folder, temporary)) unlinkat(folder, temporary, 0);
}

void gl_log_expect_late_records(void) {
  struct gl_header *header = gl_log_header();
  if (header) STORE(header->closed, 0);
}

void gl_log_end(bool complete) {
  if (!gl_log_header()) return;
  gl_saver_finish(complete);
  gl_warn_if_unread();
  if (gl_log_is_read_here() && !gl_scan_has_unread()) remove_own_log();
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
