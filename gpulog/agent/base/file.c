// Descriptors that are never mistaken for the program's own.
#include <fcntl.h>
#include <sys/stat.h>

#include "base/base.h"

// Moves a descriptor off the numbers of the standard streams, which the program may have closed and may still use.
static int above_standard_streams(int descriptor) {
  if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
  return moved;
}

static bool refers_to(int descriptor, const struct gl_file *file) {
  struct stat status;
  return !fstat(descriptor, &status) && status.st_dev == file->device && status.st_ino == file->inode;
}

bool gl_file_adopt(struct gl_file *file, int descriptor, const char *path, int flags) {
  descriptor = above_standard_streams(descriptor);
  struct stat status;
  char *own_path = descriptor < 0 || fstat(descriptor, &status) ? NULL : strdup(path);
  if (!own_path) {
    gl_close_descriptor(&descriptor);
    return false;
  }
  file->flags = flags;
  file->device = status.st_dev;
  file->inode = status.st_ino;
  file->path = own_path;
  STORE(file->descriptor, descriptor);
  return true;
}

int gl_file_descriptor(struct gl_file *file) {
  int descriptor = LOAD(file->descriptor);
  if (!descriptor) return -1;
  if (refers_to(descriptor, file)) return descriptor;

  const int reopened = above_standard_streams(open(file->path, file->flags | O_CLOEXEC | O_NONBLOCK));
  if (!refers_to(reopened, file)) {
    gl_close_descriptor(&reopened);
    return -1;
  }
  if (REPLACE(file->descriptor, descriptor, reopened)) return reopened;
  // Another thread has opened it meanwhile.
  close(reopened);
  return descriptor ? descriptor : -1;
}

void gl_file_close(struct gl_file *file) {
  const int descriptor = EXCHANGE(file->descriptor, 0);
  if (descriptor && refers_to(descriptor, file)) close(descriptor);
}

void gl_close_descriptor(const int *descriptor) {
  if (*descriptor >= 0) close(*descriptor);
}

size_t gl_read_file(const char *path, char *text, size_t size) {
  GL_SCOPED_DESCRIPTOR descriptor = open(path, O_RDONLY | O_CLOEXEC);
  const ssize_t result = descriptor < 0 ? 0 : read(descriptor, text, size - 1);
  const size_t length = result > 0 ? (size_t)result : 0;
  text[length] = '\0';
  return length;
}

struct gl_process_status gl_process_status(void) {
  enum { NAME = 2, STATE = 3, THREADS = 20, HEAP_START = 47 };  // fields, counting from 1
  struct gl_process_status status = {0};
  char text[1024];
  gl_read_file("/proc/self/stat", text, sizeof text);
  const char *at = strrchr(text, ')');  // the name may hold spaces
  for (int field = NAME; at && field <= HEAP_START; field++) {
    if (field == STATE) status.state = at[1];
    if (field == THREADS) status.threads = (int)strtol(at, NULL, 10);
    if (field == HEAP_START) status.heap_start = strtoull(at, NULL, 10);
    at = strchr(at + 1, ' ');
  }
  return status;
}
