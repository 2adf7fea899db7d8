// The folder of log files, and its budget.
#include "agent.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

const char *gl_folder_path(void) {
  static char private_path[48];
  const char *path = gl_env("GPULOG_DIR");
  if (path) return path;
  if (!*private_path) snprintf(private_path, sizeof private_path, "/dev/shm/gpulog-%u", (unsigned)geteuid());
  return private_path;
}

// Returns -1 with nothing said when there is no folder and none was asked for.
int gl_folder_open(bool create) {
  const char *path = gl_folder_path();
  bool is_default = !gl_env("GPULOG_DIR");
  if (create) mkdir(path, 0700);
  int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_default ? O_NOFOLLOW : 0));
  if (folder < 0) {
    if (create || errno != ENOENT)
      SAY_ONCE("cannot open %s (%m), so nothing is recorded: set GPULOG_DIR to a folder on a tmpfs", path);
    return -1;
  }
  struct stat s;
  if (is_default && (fstat(folder, &s) || s.st_uid != geteuid() || s.st_mode & 077)) {
    SAY_ONCE("%s is not a private folder of this user, so nothing is recorded: remove it, or set GPULOG_DIR", path);
    close(folder);
    return -1;
  }
  return folder;
}

// Whoever can write to the folder can use the file, whatever the umask.
int gl_folder_create(int folder, const char *name, int flags) {
  int fd = openat(folder, name, flags | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
  struct stat s;
  if (fd >= 0 && !fstat(folder, &s)) fchmod(fd, 0600 | (s.st_mode & 022) * 3);
  return fd;
}

bool gl_lock(int fd, int byte) {
  return !fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = byte, .l_len = 1});
}

static bool in_use(int folder, const char *name) {
  int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (fd < 0) return errno != ENOENT;
  struct flock lock = {.l_type = F_WRLCK, .l_len = 2};
  bool used = fcntl(fd, F_OFD_GETLK, &lock) || lock.l_type != F_UNLCK;
  close(fd);
  return used;
}

bool gl_folder_held(int folder) { return in_use(folder, ".lock"); }

static void count_lost(int folder) {
  int fd = gl_folder_create(folder, ".lost", O_WRONLY | O_APPEND);
  if (fd < 0) return;
  if (write(fd, "", 1) < 0) SAY_ONCE("cannot count a lost log in %s (%m)", gl_folder_path());
  close(fd);
}

static u64 budget(int folder) {
  const char *mib = gl_env("GPULOG_BUDGET");
  char *end;
  u64 bytes = mib ? strtoull(mib, &end, 10) << 20 : 0;
  if (mib && !*end) return bytes;
  if (mib) SAY_ONCE("GPULOG_BUDGET must be a whole number of MiB. Using the default.");
  struct statvfs fs;
  u64 half = !fstatvfs(folder, &fs) && fs.f_blocks ? (u64)fs.f_blocks * fs.f_frsize / 2 : ~0ULL;
  return half < 512 << 20 ? half : 512 << 20;
}

// Returns the bytes in the folder. If oldest is not null, it gets the oldest log that nobody uses.
static u64 survey(int folder, char oldest[256]) {
  DIR *dir = fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!dir) return 0;
  u64 bytes = 0;
  time_t age = 0;
  struct stat s;
  for (struct dirent *e; (e = readdir(dir));) {
    if (fstatat(folder, e->d_name, &s, AT_SYMLINK_NOFOLLOW) || !S_ISREG(s.st_mode)) continue;
    bytes += s.st_size;
    const char *extension = strrchr(e->d_name, '.');
    if (oldest && extension && !strcmp(extension, ".gpulog") && (!*oldest || s.st_mtime < age) &&
        !in_use(folder, e->d_name)) {
      snprintf(oldest, 256, "%s", e->d_name);
      age = s.st_mtime;
    }
  }
  closedir(dir);
  return bytes;
}

// Makes room for more bytes. With no exporter, it removes the oldest logs of ended processes; an
// exporter does that itself, and gets a moment for it. Each log that is lost either way is counted.
bool gl_folder_admits(int folder, u64 bytes) {
  const u64 most = budget(folder);
  for (int waited = 0; survey(folder, NULL) + bytes > most;) {
    char oldest[256] = "";
    bool held = gl_folder_held(folder);
    if (!held && bytes <= most) survey(folder, oldest);
    if (held && waited++ < 20) {
      usleep(10000);
    } else if (*oldest && (!unlinkat(folder, oldest, 0) || errno == ENOENT)) {
      count_lost(folder);
    } else {
      count_lost(folder);
      SAY_ONCE(
          "%s is over its budget of %llu MiB, so a log is not recorded: raise GPULOG_BUDGET, or use a larger tmpfs",
          gl_folder_path(), most >> 20);
      return false;
    }
  }
  return true;
}
