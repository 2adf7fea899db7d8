// Writes a device's segment as kernels would, by a script. Each frame logs its own number.
//
//   s  the site's entry                 d  an entry that never came
//   L  a line                           _  a line that never came
//   u  a line with a word missing       >  as _, but longer than a reader usually looks
//   f  the last line that never came    r  time for the reader
#include "core/core.h"
#include "log/private.h"
#include "units.h"

enum { SITE_ID = 0x1235, SITE_SPAN = 8, LINE_SPAN = 12, LONG_HOLE = 8 * GL_FRAME_WORDS, TYPE_INT64 = 3 };

struct writer {
  int index;
  const struct gl_segment *segment;
  u64 dictionary_head;
  u64 head;
  u64 number;
  u64 hole;
  u64 hole_number;
};

static void write_site(const struct writer *writer) {
  u64 body[4] = {0};
  struct site *site = (struct site *)body;
  *site = (struct site){.id = SITE_ID, .level = GPULOG_LEVEL_INFO, .field_count = 1};
  site->fields[0] = (struct site_field){.type = TYPE_INT64, .count = 1};
  memcpy(&body[3], "f\0%lld", sizeof "f\0%lld");
  gpulog_store(writer->segment->dictionary + writer->dictionary_head, 0, 0, GL_SITE, body, COUNT(body));
}

// The frame is put together elsewhere, so that an unfinished one is never whole for a moment.
static void write_line(const struct writer *writer, u64 position, u64 number, bool finished) {
  const struct line_head head = {.site = SITE_ID,
                                 .origin = {.clock = gl_wall_clock(), .mask = 1, .words = 1, .segment = writer->index}};
  u64 body[LINE_HEAD_WORDS + 1];
  memcpy(body, &head, sizeof head);
  body[LINE_HEAD_WORDS] = number;

  u64 frame[16] = {0};
  gpulog_store(frame, COUNT(frame), position, GL_LOG, body, COUNT(body));
  if (!finished) frame[(position + FRAME_HEAD) % COUNT(frame)] = 0;
  for (u64 at = position; at < position + LINE_SPAN; at++) writer->segment->ring[at] = frame[at % COUNT(frame)];
}

static void write_step(struct writer *writer, char step) {
  if (step == 's') write_site(writer);
  if (step == 's' || step == 'd') writer->dictionary_head += SITE_SPAN;
  if (step == 'f') write_line(writer, writer->hole, writer->hole_number, true);
  if (step == 'L' || step == 'u') write_line(writer, writer->head, writer->number, step == 'L');
  if (step == '_') {
    writer->hole = writer->head;
    writer->hole_number = writer->number;
  }
  if (!strchr("Lu_>", step)) return;
  writer->head += step == '>' ? LONG_HOLE : LINE_SPAN;
  writer->number++;
}

static void run_script(const char *script, void (*let_reader_run)(void)) {
  gl_start(GL_MAKE_FOLDER);
  struct writer writer = {.index = gl_log_add_device_segment()};
  writer.segment = gl_log_segment(writer.index);
  for (const char *step = script; *step; step++) {
    if (*step == 'r') let_reader_run();
    write_step(&writer, *step);
  }
}

static void sleep_a_while(void) { usleep(500000); }

UNIT(write_ring) { run_script(arguments[0], sleep_a_while); }

static void print_number(const struct gpulog_record *record, void *unused) {
  if (record->size != sizeof *record || record->arg_size != sizeof *record->arg) abort();
  printf("%lld\n", *(const long long *)record->arg[0].data);
}

static void read_log(void) { gpulog_read(print_number, NULL, NULL); }

// It reads twice at the end, and must get nothing twice.
UNIT(read_ring) {
  run_script(arguments[0], read_log);
  read_log();
  read_log();
}
