// Reads the process's own memory through /proc. process_vm_readv would do the same, but some sandboxes kill its caller.
#include <fcntl.h>

#include "stack/private.h"

// It bounds the time that a reader can spend on memory that makes no sense.
enum { MOST_READS = 8192 };

static struct gl_file own_memory;

// The descriptor would let a child read its parent.
static void close_in_child(void) { gl_file_close(&own_memory); }

void gl_readers_start(void) {
  static bool watches_forks;
  if (!EXCHANGE(watches_forks, true)) pthread_atfork(NULL, NULL, close_in_child);

  const char *path = "/proc/self/mem";
  gl_file_adopt(&own_memory, open(path, O_RDONLY | O_CLOEXEC), path, O_RDONLY);
}

struct gl_reader *gl_reader_new(void) {
  const int descriptor = gl_file_descriptor(&own_memory);
  struct gl_reader *reader = descriptor < 0 ? NULL : malloc(sizeof *reader);
  if (!reader) return NULL;
  reader->descriptor = descriptor;
  reader->reads_left = MOST_READS;
  gl_reader_refresh(reader);
  return reader;
}

void gl_reader_refresh(struct gl_reader *reader) {
  reader->failed = false;
  memset(reader->addresses, 0, sizeof reader->addresses);
}

// Returns a copy of the block that starts at an address, or null.
static const char *block_at(struct gl_reader *reader, uintptr_t address) {
  const size_t slot = (gl_hash(address) >> 32) % GL_BLOCKS;
  if (!address || reader->failed) return NULL;
  if (reader->addresses[slot] == address) return reader->blocks[slot];
  if (!reader->reads_left) return NULL;

  reader->reads_left--;
  if (pread(reader->descriptor, reader->blocks[slot], GL_BLOCK_BYTES, (off_t)address) != GL_BLOCK_BYTES) return NULL;
  reader->addresses[slot] = address;
  return reader->blocks[slot];
}

void gl_reader_copy(struct gl_reader *reader, void *to, uintptr_t from, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const size_t offset = (from + done) % GL_BLOCK_BYTES;
    const char *block = block_at(reader, from + done - offset);
    if (!block) {
      reader->failed = true;
      memset(to, 0, bytes);
      return;
    }
    const size_t in_block = GL_BLOCK_BYTES - offset;
    const size_t part = bytes - done < in_block ? bytes - done : in_block;
    memcpy((char *)to + done, block + offset, part);
    done += part;
  }
}
