// The folder in which producers and the exporter meet, and the locks on its files.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "log/private.h"

const char *gl_folder_path(void) {
  const char *chosen = gl_env("GPULOG_DIR");
  if (chosen) return chosen;
  static __thread char private_path[32];
  snprintf(private_path, sizeof private_path, "/dev/shm/gpulog-%u", (unsigned)geteuid());
  return private_path;
}

// Anyone can take a name in /dev/shm first, so the default folder must prove to be the user's own.
static bool is_private(int folder) {
  struct stat status;
  return !fstat(folder, &status) && status.st_uid == geteuid() && !(status.st_mode & (S_IRWXG | S_IRWXO));
}

int gl_folder_open(bool create, char absolute_path[PATH_MAX]) {
  const char *path = gl_folder_path();
  const bool is_default = !gl_env("GPULOG_DIR");
  if (create) mkdir(path, S_IRWXU);

  const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_default ? O_NOFOLLOW : 0);
  const int folder = realpath(path, absolute_path) ? open(path, flags) : -1;
  if (folder < 0) {
    const bool wanted = create || errno != ENOENT;
    if (wanted) GL_SAY_ONCE("cannot open %s (%m), so nothing is recorded: set GPULOG_DIR to a folder on a tmpfs", path);
    return -1;
  }
  if (is_default && !is_private(folder)) {
    GL_SAY_ONCE("%s is not a private folder of this user, so nothing is recorded: remove it, or set GPULOG_DIR", path);
    close(folder);
    return -1;
  }
  return folder;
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

bool gl_file_in_use(int folder, const char *name) {
  GL_SCOPED_DESCRIPTOR descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (descriptor < 0) return errno != ENOENT;
  struct flock lock = {.l_type = F_WRLCK, .l_start = PRODUCER_BYTE, .l_len = READER_BYTE + 1};
  return fcntl(descriptor, F_OFD_GETLK, &lock) || lock.l_type != F_UNLCK;
}

bool gl_folder_has_exporter(int folder) { return gl_file_in_use(folder, ".lock"); }
