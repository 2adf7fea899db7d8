// The folder in which producers and the exporter meet, and the locks on its files.
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "log/private.h"

#define SHARED_MEMORY "/dev/shm/"
// Starts the name of a folder that `gpu-exporter run` makes for one command.
#define RUN_PREFIX "gpulog-run-"

// A run that is still alive makes its folder again, and gets this long to do so.
enum { WAITS_FOR_RUN = 50, WAIT_MICROSECONDS = 10000 };

static const char *default_path(void) {
  static __thread char path[32];
  snprintf(path, sizeof path, SHARED_MEMORY "gpulog-%u", (unsigned)geteuid());
  return path;
}

const char *gl_folder_path(void) {
  const char *chosen = gl_env("GPULOG_DIR");
  return chosen ? chosen : default_path();
}

bool gl_folder_has_default_name(const char *name) { return !strcmp(name, default_path() + strlen(SHARED_MEMORY)); }
bool gl_folder_has_run_name(const char *name) { return gl_after_prefix(name, RUN_PREFIX); }

// Returns a path's last name, with any slashes that follow it.
static const char *last_name(const char *path) {
  const char *name = path;
  for (const char *c = path; *c; c++) {
    if (*c == '/' && c[1] && c[1] != '/') name = c + 1;
  }
  return name;
}

static bool is_default(const char *path) {
  const char *usual = default_path();
  const size_t length = strlen(usual);
  return !strncmp(path, usual, length) && strspn(path + length, "/") == strlen(path + length);
}

// Anyone can take a name in /dev/shm first, so the default folder must prove to be the user's own.
static bool is_private(int folder) {
  struct stat status;
  return !fstat(folder, &status) && status.st_uid == geteuid() && !(status.st_mode & (S_IRWXG | S_IRWXO));
}

// Returns -1 with errno set, which is 0 if the default folder is not private. A run's folder is never made again,
// since nobody would read it or remove it.
static int open_checked(const char *path, bool create) {
  if (create && !gl_folder_has_run_name(last_name(path))) mkdir(path, S_IRWXU);
  if (!is_default(path)) return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  const int folder = gl_subfolder_open(AT_FDCWD, default_path());
  if (folder < 0 || is_private(folder)) return folder;
  close(folder);
  errno = 0;
  return -1;
}

// Call it after a failure to open the folder.
static bool is_missing_run_folder(const char *path) {
  return errno == ENOENT && gl_folder_has_run_name(last_name(path));
}

static void say_why_not_open(const char *path) {
  if (!errno) {
    GL_SAY_ONCE("%s is not a private folder of this user, so nothing is recorded: remove it, or set GPULOG_DIR", path);
  } else if (is_missing_run_folder(path)) {
    GL_SAY_ONCE("%s is gone: the `gpu-exporter run` that it belonged to has ended, so nothing is recorded", path);
  } else {
    GL_SAY_ONCE("cannot open %s (%m), so nothing is recorded: set GPULOG_DIR to a folder on a tmpfs", path);
  }
}

int gl_folder_open(bool create, char absolute_path[PATH_MAX]) {
  const char *path = gl_folder_path();
  int folder = open_checked(path, create);
  for (int waits = 0; folder < 0 && is_missing_run_folder(path) && waits < WAITS_FOR_RUN; waits++) {
    usleep(WAIT_MICROSECONDS);
    folder = open_checked(path, create);
  }
  if (folder >= 0 && realpath(path, absolute_path)) return folder;

  const bool wanted = create || errno != ENOENT;
  if (wanted) say_why_not_open(path);
  gl_close_descriptor(&folder);
  return -1;
}

int gl_subfolder_open(int folder, const char *name) {
  return openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
}

// Whoever can write to the folder can use the file, whatever the umask.
int gl_folder_create_file(int folder, const char *name, int flags) {
  mode_t mode = S_IRUSR | S_IWUSR;
  const int descriptor = openat(folder, name, flags | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, mode);
  struct stat folder_status;
  if (descriptor < 0 || fstat(folder, &folder_status)) return descriptor;

  if (folder_status.st_mode & S_IWGRP) mode |= S_IRGRP | S_IWGRP;
  if (folder_status.st_mode & S_IWOTH) mode |= S_IROTH | S_IWOTH;
  fchmod(descriptor, mode);
  return descriptor;
}

bool gl_lock_byte(int descriptor, int byte) {
  const struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
  return !fcntl(descriptor, F_OFD_SETLK, &lock);
}

bool gl_byte_is_locked(int descriptor, int byte) {
  struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
  return fcntl(descriptor, F_OFD_GETLK, &lock) || lock.l_type != F_UNLCK;
}

bool gl_file_is_locked(int folder, const char *name, int byte) {
  GL_SCOPED_DESCRIPTOR descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (descriptor < 0) return errno != ENOENT;
  return gl_byte_is_locked(descriptor, byte);
}

bool gl_folder_has_exporter(int folder) { return folder >= 0 && gl_file_is_locked(folder, ".lock", PRODUCER_BYTE); }

bool gl_file_may_have(int64_t bytes) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) || (rlim_t)bytes <= limit.rlim_cur) return true;
  errno = EFBIG;
  return false;
}

static bool add_byte(int descriptor) {
  struct stat status;
  if (fstat(descriptor, &status) || !gl_file_may_have(status.st_size + 1)) return false;
  if (write(descriptor, "", 1) == 1) return true;
  // A hole needs no room on a full file system.
  return !fstat(descriptor, &status) && !ftruncate(descriptor, status.st_size + 1);
}

// The exporter reports the size of this file as the number of logs that were lost.
void gl_folder_count_lost(int folder) {
  GL_SCOPED_DESCRIPTOR lost = gl_folder_create_file(folder, ".lost", O_WRONLY | O_APPEND);
  if (lost >= 0 && !add_byte(lost)) GL_SAY_ONCE("cannot count a lost log in %s (%m)", gl_folder_path());
}

void gl_folder_mark_removed(const char *path, const char *log_name) {
  char name[NAME_MAX + 1];
  snprintf(name, sizeof name, "%s.removed", log_name);
  GL_SCOPED_DESCRIPTOR folder = open_checked(path, true);
  const int mark = gl_folder_create_file(folder, name, O_WRONLY);
  gl_close_descriptor(&mark);
}
