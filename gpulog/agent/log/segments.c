// Growing the log file by a segment at a time, within the folder's budget. All of it runs under the file's lock.
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "log/private.h"

enum {
  FIRST_DICTIONARY_BYTES = 256 << 10,
  DEVICE_DICTIONARY_BYTES = 512 << 10,
  DEFAULT_RING_BYTES = 4 << 20,
  // Where the folder is short of room, a ring of the default size is halved up to so many times, until it takes one
  // part in so many of that room. The host's comes first, since it carries the timings of all kernels.
  MOST_HALVINGS = 4,
  HOST_SHARE = 3,
  DEVICE_SHARE = 12,
};

static struct {
  int64_t file_bytes;
  struct gl_segment segments[GL_SEGMENTS];
  unsigned count;
} state GL_STATE;

const struct gl_segment *gl_log_segment(unsigned index) { return &state.segments[index]; }
unsigned gl_log_segments(void) { return LOAD(state.count); }

// Takes the memory now, so that a full tmpfs is an error here and not a SIGBUS later.
static bool allocate(int64_t bytes) {
  if (!gl_file_may_have(state.file_bytes + bytes)) return false;
  do {
    errno = posix_fallocate(gl_log_descriptor(), state.file_bytes, bytes);
  } while (errno == EINTR);
  return !errno;
}

// The system's pages may be larger than the format's.
char *gl_log_map(int64_t offset, int64_t bytes) {
  const int64_t skipped = offset % sysconf(_SC_PAGESIZE);
  const size_t length = (size_t)(skipped + bytes);
  char *memory =
      mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, gl_log_descriptor(), offset - skipped);
  if (memory == MAP_FAILED) {
    GL_SAY_ONCE("cannot map a log in %s (%m), so it is not recorded", gl_folder_path());
    return NULL;
  }
  madvise(memory, length, MADV_DONTFORK);  // a mapping would keep the producer's lock alive in a child
  return memory + skipped;
}

// Maps bytes that were added to the end of the file.
static char *map_end(int64_t bytes) {
  char *memory = gl_log_map(state.file_bytes, bytes);
  if (memory) state.file_bytes += bytes;
  return memory;
}

// Returns more memory at the end of the file, or null.
static char *grow(int folder, const struct request *request, int *halvings) {
  *halvings = gl_folder_admit(folder, request, allocate);
  return *halvings < 0 ? NULL : map_end(gl_request_bytes(request, *halvings));
}

static int lay_out(char *memory, u64 dictionary_bytes, u64 ring_bytes) {
  struct gpulog_control *control = (struct gpulog_control *)memory;
  control->dict_bytes = dictionary_bytes;
  control->ring_bytes = ring_bytes;

  const unsigned index = state.count;
  state.segments[index] = (struct gl_segment){
      .control = control,
      .dictionary = (u64 *)(memory + GL_PAGE),
      .ring = (u64 *)(memory + GL_PAGE + dictionary_bytes),
      .dictionary_words = dictionary_bytes / 8,
      .ring_words = ring_bytes / 8,
      .file_offset = state.file_bytes - (int64_t)(GL_PAGE + dictionary_bytes + ring_bytes),
  };
  STORE(state.count, index + 1);
  return (int)index;
}

// A ring whose size the user set is never made smaller.
static struct request ring_request(const char *variable, u64 least_bytes, int share) {
  return (struct request){
      .flexible = (int64_t)gl_env_size(variable, DEFAULT_RING_BYTES, least_bytes, GL_RING_BYTES),
      .halvings = gl_env(variable) ? 0 : MOST_HALVINGS,
      .share = share,
  };
}

struct gl_header *gl_log_lay_out(int folder) {
  struct request request = ring_request("GPULOG_HOST_RING", 64 << 10, HOST_SHARE);
  request.fixed = 2 * GL_PAGE + FIRST_DICTIONARY_BYTES;
  int halvings;
  char *memory = grow(folder, &request, &halvings);
  if (!memory) return NULL;

  struct gl_header *header = (struct gl_header *)memory;
  *header = (struct gl_header){.preamble = {.magic = GL_MAGIC, .version = GL_VERSION}, .segments = 1};
  lay_out(memory + GL_PAGE, FIRST_DICTIONARY_BYTES, (u64)request.flexible >> halvings);
  return header;
}

// It fills in the sizes of the request. The dictionary is halved with the ring.
static int add_segment(u64 dictionary_bytes, u64 ring_bytes, struct request request) {
  request.fixed = GL_PAGE;
  request.flexible = (int64_t)(dictionary_bytes + ring_bytes);
  GL_SCOPED_DESCRIPTOR folder = gl_log_open_folder();
  int halvings;
  char *memory = grow(folder, &request, &halvings);
  if (!memory) return -1;

  const int index = lay_out(memory, dictionary_bytes >> halvings, ring_bytes >> halvings);
  STORE(gl_log_header()->segments, state.count);
  gl_log_wake_reader();
  return index;
}

int gl_log_add_device_segment(void) {
  GL_HOLD(held, *gl_log_lock(), FILE);
  if (!held) return -1;
  if (state.count == GL_SEGMENTS) {
    GL_SAY_ONCE("a log has room for no more than %d CUDA contexts, so the rest log nothing", GL_SEGMENTS - 1);
    return -1;
  }
  const struct request ring = ring_request("GPULOG_RING", GL_PAGE, DEVICE_SHARE);
  return add_segment(DEVICE_DICTIONARY_BYTES, (u64)ring.flexible, ring);
}

int gl_log_add_dictionary(u64 bytes, int64_t spare_bytes) {
  if (state.count == GL_SEGMENTS) return -1;
  return add_segment(bytes, GL_PAGE, (struct request){.spare = spare_bytes, .optional = true});  // its ring stays empty
}
