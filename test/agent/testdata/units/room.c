// Takes room in the folder and in the dictionary, as a workload does.
#include <signal.h>
#include <sys/stat.h>

#include "core/core.h"
#include "log/private.h"
#include "units.h"

// Returns the id of the last name that there was room for, after printing their number.
static uint32_t add_names(uint32_t (*add)(const char *), const char *prefix, const char *word, int most) {
  uint32_t last = 0;
  int count = 0;
  for (; count < most; count++) {
    char name[2048];
    snprintf(name, sizeof name, "%s%s %d", prefix, word, count);
    const uint32_t id = add(name);
    if (!id) {
      add(name);  // it is counted once
      break;
    }
    last = id;
  }
  printf("%s names: %d\n", word, count);
  return last;
}

static void write_line(void) {
  u64 body[3] = {0};
  *(struct site *)body = (struct site){.id = 1, .level = GPULOG_LEVEL_INFO};
  memcpy(&body[2], "f\0line", sizeof "f\0line");
  gl_write_line(body, COUNT(body), body, 0);
}

// Adds names that start with its argument until there is no room, and then uses the last of each kind, and a site.
UNIT(fill_dictionary) {
  gl_start(GL_MAKE_FOLDER);
  const struct gl_region region = {.name = add_names(gl_region_name, arguments[0], "request", INT_MAX), .count = 1};
  const struct gl_work work = {.name = add_names(gl_kernel_name, arguments[0], "kernel", INT_MAX), .count = 1};
  GL_WRITE_RECORD(GL_REGION, region);
  GL_WRITE_RECORD(GL_WORK, work);
  write_line();
}

// Opens a log and a context's segment, prints their rings' bytes, and adds some names of kernels. Then it waits for its
// input to end.
UNIT(rank) {
  if (gl_start(GL_MAKE_FOLDER)) {
    const int context = gl_log_add_device_segment();
    printf("rings: %llu %llu\n", 8 * gl_log_segment(0)->ring_words,
           context < 0 ? 0 : 8 * gl_log_segment(context)->ring_words);
    add_names(gl_kernel_name, arguments[0], "kernel", atoi(arguments[1]));
  }
  puts("ready");
  fflush(stdout);
  while (getchar() != EOF) continue;
}

static void make_folder(int signal) { mkdir(getenv("GPULOG_DIR"), S_IRWXU); }

// The folder is made during the wait for it, however slow the machine.
UNIT(folder_comes_back) {
  signal(SIGALRM, make_folder);
  ualarm(50000, 0);
  char path[PATH_MAX];
  GL_SCOPED_DESCRIPTOR folder = gl_folder_open(true, path);
  EXPECT(folder >= 0);
}
