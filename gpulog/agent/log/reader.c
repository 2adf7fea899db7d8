// A log that the program reads itself, or that nobody reads.
#include "log/private.h"

enum { LIST_SHAPE = 3 };  // a field that is a length and then that many elements

typedef void (*line_callback)(const struct gpulog_record *, void *);

// What one call needs. It is too large for a thread's stack.
struct workspace {
  struct frame frame;
  u64 record[GPULOG_RECORD_WORDS];
  struct gpulog_arg arguments[8 * GPULOG_RECORD_WORDS];
};

static struct gpulog_arg argument_of(const struct site_field *field, const u64 *record) {
  // By the code of a type in gpulog/types.hpp.
  static const uint8_t element_bytes[16] = {1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 1, 8};
  const char *data = (const char *)record + field->offset;
  const size_t size = element_bytes[field->type % COUNT(element_bytes)];
  if (field->shape != LIST_SHAPE) return (struct gpulog_arg){.data = data, .bytes = size * field->count};
  const u64 length = record[field->offset / 8];
  return (struct gpulog_arg){.data = data + sizeof length, .bytes = size * length};
}

// Passes on the record of each lane of a log frame.
static void deliver(struct workspace *work, line_callback callback, void *context) {
  struct line_head head;
  memcpy(&head, frame_body(&work->frame), sizeof head);
  const struct site *site = gl_scan_site(head.site);
  if (!site) return;

  const struct gl_origin *origin = &head.origin;
  const char *file = (const char *)&site->fields[site->field_count];
  struct gpulog_record record = {
      .file = file,
      .format = file + strlen(file) + 1,
      .line = site->line,
      .level = site->level,
      .block = {origin->block_x, origin->block_y, origin->block_z},
      .on_host = origin->segment == 0,
      .size = sizeof record,
      .clock = origin->clock,
      .args = site->field_count,
      .arg_size = sizeof *record.arg,
      .arg = work->arguments,
  };

  // The frame has word 0 of every lane's record, then word 1, and so on.
  const u64 *column = frame_body(&work->frame) + LINE_HEAD_WORDS;
  const size_t lane_count = (size_t)__builtin_popcount(origin->mask);
  for (unsigned lane = 0; lane < 32; lane++) {
    if (!(origin->mask >> lane & 1)) continue;
    for (size_t i = 0; i < origin->words; i++) work->record[i] = column[i * lane_count];
    for (size_t i = 0; i < site->field_count; i++) work->arguments[i] = argument_of(&site->fields[i], work->record);
    record.thread = origin->first_thread + lane;
    gl_assert_unlocked();
    callback(&record, context);
    column++;
  }
}

// Reports whether it met a hole.
static bool read_once(enum scan_depth depth, struct workspace *work, line_callback callback, void *context) {
  struct scan scan = gl_scan_begin(depth);
  while (gl_scan_next(&scan, &work->frame)) {
    if (work->frame.kind == GL_LOG) deliver(work, callback, context);
  }
  return scan.met_hole;
}

static u64 total_dropped(void) {
  u64 total = 0;
  for (unsigned i = 0; i < gl_log_segments(); i++) {
    const struct gpulog_control *control = gl_log_segment(i)->control;
    for (int reason = 0; reason < GPULOG_REASONS; reason++) total += LOAD(control->dropped[reason]);
  }
  return total;
}

static bool may_read(void) {
  if (gl_saver_in_use()) return false;
  if (gl_log_is_read_here()) return true;
  return !gl_log_has_exporter() && gl_log_claim_reading();
}

int gl_read_lines(line_callback callback, void *context, u64 *dropped) {
  if (!may_read()) return GPULOG_HELD;
  struct workspace *work = malloc(sizeof *work);
  if (!work) return GPULOG_NO_MEMORY;

  // The program may read only once more after a trap, so any sign of a hole is followed up at once.
  const bool met_hole = read_once(SCAN_NEAR, work, callback, context);
  if (met_hole || gl_whole_scan_due()) read_once(SCAN_WHOLE, work, callback, context);
  free(work);
  if (dropped) *dropped = total_dropped();
  return GPULOG_OK;
}

void gl_warn_if_unread(void) {
  const struct gl_header *header = gl_log_header();
  if (!header || gl_log_is_read_here() || gl_log_report_if_removed() || LOAD(header->read)) return;
  if (!gl_scan_has_unread() || gl_log_has_exporter()) return;
  GL_SAY_ONCE(
      "no exporter reads this log. Run the program with `gpu-exporter run --`, or set GPULOG_FILE, or see its first "
      "records with `gpu-exporter dump %s`",
      gl_log_path());
}
