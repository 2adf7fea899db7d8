// Messages to the user, and the variables that the user sets.
#include <errno.h>
#include <stdarg.h>
#include <strings.h>

#include "base/base.h"

// It bypasses stdio, whose lock the program may hold.
void gl_say(const char *format, ...) {
  const int program_errno = errno;
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);

  char line[sizeof message + 16];
  const int length = snprintf(line, sizeof line, "gpulog: %s\n", message);
  const ssize_t written = write(STDERR_FILENO, line, (size_t)length);
  (void)written;  // there is nowhere to report a failure
  errno = program_errno;
}

const char *gl_env(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

int gl_env_choice(const char *name, int fallback, const char *const *choices) {
  const char *value = gl_env(name);
  if (!value) return fallback;

  char listed[128] = "";
  for (int i = 0; choices[i]; i++) {
    if (!strcasecmp(value, choices[i])) return i;
    const size_t used = strlen(listed);
    snprintf(listed + used, sizeof listed - used, " %s", choices[i]);
  }
  gl_say("%s is not one of:%s. Using %s.", name, listed, choices[fallback]);
  return fallback;
}

// Returns what a number is multiplied by, or 0 for an unknown unit.
static u64 unit_size(char unit) {
  switch (unit) {
    case '\0':
      return 1;
    case 'k':
    case 'K':
      return 1 << 10;
    case 'm':
    case 'M':
      return 1 << 20;
    default:
      return 0;
  }
}

u64 gl_env_size(const char *name, u64 fallback, u64 least, u64 most) {
  const char *value = gl_env(name);
  if (!value) return fallback;

  char *end;
  const u64 number = strtoull(value, &end, 10);
  const u64 unit = unit_size(*end);
  const bool well_formed = end != value && unit;
  if (!well_formed || number > most / unit || number * unit < least) {
    gl_say("%s must be a number from %llu to %llu, in which K or M may stand. Using %llu.", name, least, most,
           fallback);
    return fallback;
  }
  u64 size = least;
  while (size < number * unit) size *= 2;
  return size;
}
