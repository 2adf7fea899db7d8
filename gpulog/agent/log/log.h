// The process's log file: making it, writing to it, and reading it when no exporter does.
// docs/format.md specifies the bytes.
#ifndef GPULOG_LOG_H
#define GPULOG_LOG_H

#include "base/base.h"
#include "gpulog/host.h"
#include "log/records.h"

// ---- The file (file.c, segments.c)

// A segment of the file, as it is mapped. Segment 0 is the host's.
struct gl_segment {
  struct gpulog_control *control;
  u64 *dictionary;
  u64 *ring;
  u64 dictionary_words;
  u64 ring_words;
  int64_t file_offset;  // of its control page
};

// An injected library makes only a folder that GPULOG_DIR names: where the default one is missing, nobody has asked
// for a log.
enum gl_folder_use { GL_EXISTING_FOLDER = 1, GL_MAKE_FOLDER };

// Makes the log if that has not been tried, and reports whether there is one.
bool gl_log_open(enum gl_folder_use use);
// Returns null while there is no log. Without one, the functions that write do nothing.
struct gl_header *gl_log_header(void);
// Returns the index of a new segment for a CUDA context, or -1 after saying why there is none.
int gl_log_add_device_segment(void);
const struct gl_segment *gl_log_segment(unsigned index);
// Reports whether the file is on a tmpfs, which is all that a GPU can write to.
bool gl_log_in_memory(void);
// How long writers wait for room in a full ring. It is 0 unless GPULOG_WHEN_FULL is `wait`.
int64_t gl_log_wait_for_room(void);
void gl_log_wake_reader(void);
// Says that records will from now on be written after the calls that make them, so that an end without gl_log_end
// loses some.
void gl_log_expect_late_records(void);
// Ends the log. It stays mapped and locked, because other threads and later exit handlers may still write.
// `complete` says whether all records got into it.
void gl_log_end(bool complete);

void gl_log_before_fork(void);
void gl_log_after_fork_in_parent(void);
void gl_log_after_fork_in_child(void);

const char *gl_folder_path(void);

// ---- The dictionary (dictionary.c)

// These return a name's id, or 0 when there is no room for more names of that kind. They may grow the file.
uint32_t gl_kernel_name(const char *name);
uint32_t gl_region_name(const char *name);
// Takes an id other than 0. The text lasts as long as the process.
const char *gl_name_text(uint32_t id);
// Adds a process, a device or a context.
void gl_write_entry(unsigned kind, const struct gl_text *text);

// ---- Stacks (stacks.c)

// These return an id, or 0 when there is no room for more. They may grow the file, and take a lock of rank PART.
// `code` is one of GL_OWN_CODE and the rest. A stack is its caller's, which may be 0, with one more frame.
uint32_t gl_function_id(unsigned code, const char *file, const char *name);
uint32_t gl_stack_id(uint32_t caller, uint32_t function, uint32_t line);
// Returns 0 for one that is not in the dictionary yet.
uint32_t gl_known_stack_id(uint32_t caller, uint32_t function, uint32_t line);

// ---- Counters of launches (counters.c)

enum { GL_COUNTERS = 43520 };  // the most in a log

// Gives a counter its id and its place in the file, unless fewer than `leave_free` places would be left and the file
// cannot grow. Returns null then.
struct gl_counter *gl_counter_add(struct gl_counter counter, uint32_t leave_free);

// ---- Tracks of streams (tracks.c)

struct gl_track_and_entries {
  struct gl_track track;
  uint64_t entries[GL_TRACK_ENTRIES];
  uint16_t stacks[GL_TRACK_ENTRIES];
};

static inline uint64_t *gl_track_entry(struct gl_track *track, u64 launch) {
  return &((struct gl_track_and_entries *)track)->entries[launch % GL_TRACK_ENTRIES];
}

static inline uint16_t *gl_track_stack(struct gl_track *track, u64 launch) {
  return &((struct gl_track_and_entries *)track)->stacks[launch % GL_TRACK_ENTRIES];
}

// Returns null if there is no room. Tracks get their indexes in order, from 0.
struct gl_track_and_entries *gl_track_add(unsigned *index);
// These return the page with a word for each track's markers, once there is a track. The second may return null.
uint32_t *gl_track_markers(void);
uint32_t *gl_track_markers_mapped_again(void);

// ---- The host's ring (ring.c)

// Counts records that are lost, for a gpulog_reason.
void gl_drop(int reason, u64 records);

// The word that comes before an array of records in a frame.
static inline u64 gl_array_head(size_t count, size_t record_bytes) { return count | (u64)(record_bytes / 8) << 32; }

// Writes a frame of `count` records, which start at body[1]. It fills in body[0].
// Reports whether there was room.
bool gl_write_records(unsigned kind, u64 *body, size_t count, size_t record_bytes);

// Writes a frame of work likewise. Just before the frame is in the ring, or once it has been dropped, this stores a
// position in the header's frame_end. The ring's head has reached that position if either has happened.
void gl_write_announced_work(u64 *body, size_t count);

// Writes one record of a kind from records.h, and gives whether there was room.
#define GL_WRITE_RECORD(kind, record)                         \
  ({                                                          \
    struct {                                                  \
      u64 head;                                               \
      __typeof__(record) only;                                \
    } body_ = {0, record};                                    \
    gl_write_records(kind, (u64 *)&body_, 1, sizeof(record)); \
  })

void gl_write_note(const struct gl_text *text);
// Writes what host code logged at a site.
void gl_write_line(const u64 *site, unsigned site_words, const u64 *record, u64 words);
// Waits a moment, under no lock, if the ring is over half full and its reader keeps up.
void gl_ring_let_reader_catch_up(void);
// For an exit handler: the exit may have interrupted this thread in the middle of a write.
void gl_ring_abandon_own_write(void);

// ---- Reading in the process (scan.c, reader.c)

// Reports whether a log frame starts at a position in a ring. It may be unfinished.
bool gl_log_frame_starts_at(const struct gl_segment *segment, u64 position);
// The work of gpulog_read, once there is a log.
int gl_read_lines(void (*callback)(const struct gpulog_record *, void *), void *context, u64 *dropped);
// Tells the user, once, if records are waiting and nothing reads them, or if nothing ever can.
void gl_warn_if_unread(void);

#endif
