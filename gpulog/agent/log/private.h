// What the files of this folder share.
#ifndef GPULOG_LOG_PRIVATE_H
#define GPULOG_LOG_PRIVATE_H

#include <limits.h>

#include "log/log.h"

// A frame is a checksum, a header and a body, and starts at a multiple of FRAME_ALIGNMENT words.
enum { FRAME_HEAD = 2, FRAME_ALIGNMENT = 4 };

// The words of a log frame's body that come before its records.
struct line_head {
  u64 site;
  struct gl_origin origin;
};
enum { LINE_HEAD_WORDS = sizeof(struct line_head) / 8 };
_Static_assert(LINE_HEAD_WORDS + FRAME_HEAD == GPULOG_LOG_HEAD, "kernels write the same words");

// The body of a site's entry. Its file and its format follow the fields.
struct site {
  u64 id;
  uint32_t line;
  uint8_t level;
  uint8_t kind;
  uint16_t field_count;
  struct site_field {
    uint8_t type;
    uint8_t shape;
    uint16_t count;
    uint16_t offset;  // in the record
    uint16_t unused;
  } fields[];
} __attribute__((may_alias));

// ---- file.c

// Guards making and growing the file.
struct gl_lock *gl_log_lock(void);
int gl_log_descriptor(void);
const char *gl_log_path(void);
// Returns -1 if the folder that the log was made in is no longer at its path.
int gl_log_open_folder(void);
// Takes the lock that keeps an exporter from reading this log too.
bool gl_log_claim_reading(void);
bool gl_log_is_read_here(void);
// Reports whether an exporter drains the log's folder.
bool gl_log_has_exporter(void);
// Reports whether the log was removed while no reader had it open. The first time, it tells the user and the exporter.
bool gl_log_report_if_removed(void);

// ---- segments.c

unsigned gl_log_segments(void);
// Gives an empty file its header and the host's segment, or returns null after saying why not.
// Call it and the next under the file's lock.
struct gl_header *gl_log_lay_out(int folder);
// Returns the index of a new segment for the host's dictionary, counters or tracks, or -1 if that would not leave
// spare_bytes of the budget.
int gl_log_add_dictionary(u64 bytes, int64_t spare_bytes);
// Maps a part of the file, or returns null after saying why not.
char *gl_log_map(int64_t offset, int64_t bytes);

// ---- folder.c

// Which byte of a log file each side locks.
enum { PRODUCER_BYTE, READER_BYTE };

// Opens the folder, and gives its absolute path. Returns -1 after saying why, but says nothing
// if there is no folder and none was asked for.
int gl_folder_open(bool create, char path[PATH_MAX]);
int gl_subfolder_open(int folder, const char *name);
bool gl_folder_has_default_name(const char *name);
bool gl_folder_has_run_name(const char *name);
int gl_folder_create_file(int folder, const char *name, int flags);
// Checks a size against `ulimit -f`, and sets errno if it is over. Growing a file past that would kill the program.
bool gl_file_may_have(int64_t bytes);
bool gl_lock_byte(int descriptor, int byte);
// These report whether someone else has locked a byte. When in doubt they say yes.
bool gl_byte_is_locked(int descriptor, int byte);
bool gl_file_is_locked(int folder, const char *name, int byte);
bool gl_folder_has_exporter(int folder);
// Adds one to the folder's count of logs that its budget cost.
void gl_folder_count_lost(int folder);
// Leaves word for the exporter of the folder at a path that a log was removed unread.
void gl_folder_mark_removed(const char *path, const char *log_name);

// ---- budget.c, survey.c

// Asks for room in a folder, for a new log or for more of one.
struct request {
  int64_t fixed;     // bytes
  int64_t flexible;  // more bytes, which are halved if room is short
  int halvings;      // at most so many times
  int share;         // until the request takes at most one part in `share` of the room
  int64_t spare;     // bytes of the budget that must be left over
  bool optional;     // the log goes on without it, so it waits for no exporter, and a refusal is not said or counted
};

int64_t gl_request_bytes(const struct request *request, int halvings);
// Finds room within the budget, and calls `allocate` to take it before another producer can.
// Returns the number of halvings, or -1 after saying why there is no room.
int gl_folder_admit(int folder, const struct request *request, bool (*allocate)(int64_t bytes));
// Gives a log the name that exporters look for.
void gl_folder_publish(int folder, const char *temporary, const char *path);

// The limits on a folder, in bytes.
struct budget {
  int64_t own;     // for the folder alone
  int64_t shared;  // for it and its neighbours together, or 0 if they are far from that
  int64_t free;    // on the file system
};

// What some folders hold, against one limit.
struct survey {
  int64_t limit;
  int64_t bytes;
  int64_t ended;                        // of those, in logs whose producers have gone
  char oldest[NAME_MAX + 1];            // the oldest log that may be removed, or empty
  char oldest_neighbour[NAME_MAX + 1];  // the folder that holds it, or empty for the producer's own
  struct timespec oldest_time;
};

// Measures a folder against whichever limit leaves less room.
struct survey gl_survey(int folder, struct budget budget);
bool gl_survey_remove_oldest(int folder, const struct survey *survey);

// ---- facts.c

void gl_process_facts(struct gl_text *text, const char *session);

// A process's arguments, each ending in NUL, as /proc has them.
struct command_line {
  char text[4096];
  size_t length;
};
void gl_command_facts(struct gl_text *text, const struct command_line *own, const struct command_line *parent);

// ---- dictionary.c

// Adds a site unless it is there already, and reports whether there was room.
bool gl_add_site(const u64 *site, unsigned words);
// Adds a function or a stack, and reports whether there was room.
bool gl_write_stack_entry(unsigned kind, const u64 *body, size_t words);

// ---- counters.c

uint32_t gl_counters_ready(void);
// Takes an index below that.
struct gl_counter *gl_counter_at(uint32_t index);

// ---- scan.c

// A copy of a frame that passed its checksum.
struct frame {
  unsigned kind;
  size_t body_words;
  u64 words[GL_FRAME_WORDS];
};

static inline const u64 *frame_body(const struct frame *frame) { return frame->words + FRAME_HEAD; }

// Kernels finish their frames in any order, and one that traps leaves a hole for good.
enum scan_depth {
  SCAN_NEAR,   // looks a little way past a hole
  SCAN_WHOLE,  // looks at a whole lap
  SCAN_LAST,   // and takes what is still a hole for damage
};

// One pass over the log. Each frame goes to one pass only, and a site comes before its first line.
struct scan {
  enum scan_depth depth;
  u64 host_head;
  unsigned rings_left;  // the ring in hand is that of segment rings_left - 1
  u64 position;
  u64 end;
  u64 good_end;   // of the last good frame
  u64 begun_end;  // of the last frame that has at least its header
  bool met_hole;
  struct gl_loss damaged;
};

// Reports whether it is time to look at a whole lap, in case a hole is longer than SCAN_NEAR looks.
bool gl_whole_scan_due(void);
struct scan gl_scan_begin(enum scan_depth depth);
// Takes the next frame out of the log, or returns false at the end of the pass.
bool gl_scan_next(struct scan *scan, struct frame *frame);
// Returns the site of a line that a scan has given, or null.
const struct site *gl_scan_site(u64 id);
bool gl_scan_has_unread(void);

// ---- saver.c

// Opens GPULOG_FILE, if that is set. A child of a fork saves to a file of its own.
bool gl_saver_open(bool forked);
void gl_saver_start(void);
bool gl_saver_in_use(void);
void gl_saver_wake(void);
void gl_saver_finish(bool complete);
void gl_saver_forked(void);

#endif
