// The logic that Go has too. These print their answers, for the test to compare with the shared vectors.
#include <fcntl.h>

#include "log/private.h"
#include "units.h"

static void read_list(const char *path, struct command_line *list) {
  list->length = gl_read_file(path, list->text, sizeof list->text);
}

// The arguments are files that hold a command line, its parent's, and an environment.
UNIT(command_facts) {
  static struct command_line own;
  static struct command_line parent;
  static struct command_line environment;
  read_list(arguments[0], &own);
  read_list(arguments[1], &parent);
  read_list(arguments[2], &environment);

  static char *variables[64];
  char **next = variables;
  for (size_t at = 0; at < environment.length; at += strlen(environment.text + at) + 1) *next++ = environment.text + at;
  environ = variables;

  struct gl_text text;
  gl_text_begin(&text, 0);
  gl_command_facts(&text, &own, &parent);
  fwrite(&text.body[1], 1, text.bytes, stdout);
}

static bool print_bytes(int64_t bytes) { return printf("admitted %lld\n", (long long)bytes) > 0; }

// The arguments are a folder, and the fields of a request.
UNIT(admit) {
  const struct request request = {
      .fixed = atoll(arguments[1]),
      .flexible = atoll(arguments[2]),
      .halvings = atoi(arguments[3]),
      .share = atoi(arguments[4]),
      .spare = atoll(arguments[5]),
      .optional = !strcmp(arguments[6], "true"),
  };
  gl_folder_admit(open(arguments[0], O_RDONLY), &request, print_bytes);
}

UNIT(status) { fputs(gpulog_error(atoi(arguments[0])), stdout); }
