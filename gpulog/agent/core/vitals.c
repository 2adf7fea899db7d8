// What the process does on the host, and how it ends. They tell a rank that saves a checkpoint from one that is
// blocked, and an exit from a kill. No signal is caught: a process that ends without an exit was killed.
#include "core/private.h"

#define MEASURE_PERIOD (400 * MILLISECOND)

// A child of a fork inherits the hooks, so it needs these.
static void (*real_exit)(int code);
static bool hooked;

static struct {
  pid_t owner;  // 0 until the launches of this process are followed
  int64_t last_measured;
} state GL_STATE;

// It may run in a signal handler, or in the child of a vfork, which shares its parent's memory.
static void note_exit(int code, void *unused) {
  (void)unused;
  if (LOAD(state.owner) != getpid()) return;
  STORE(gl_log_header()->exit_code, (uint8_t)code);
  STORE(gl_log_header()->exited, 1);
}

static void exit_at_once(int code) {
  note_exit(code, NULL);
  LOAD(real_exit)(code);
}

static void *replacement_of(const char *name) {
  return !strcmp(name, "_exit") || !strcmp(name, "_Exit") ? (void *)exit_at_once : NULL;
}

// Python's multiprocessing ends each of its children with _exit, which runs no handlers.
static void hook_exits(void) {
  on_exit(note_exit, NULL);
  struct gl_object libc;  // or whatever stands in front of it
  if (!gl_find_object(gl_object_defines, "_exit", &libc)) return;
  STORE(real_exit, (void *)(libc.address + gl_object_definition(&libc, "_exit")->st_value));
  gl_hook_each(&libc, replacement_of);
}

void gl_vitals_start(void) {
  STORE(state.owner, getpid());
  if (!EXCHANGE(hooked, true)) hook_exits();
  STORE(gl_log_header()->followed, 1);
}

static u64 bytes_written(void) {
  static const char key[] = "wchar:";
  char text[256];
  gl_read_file("/proc/self/io", text, sizeof text);
  const char *line = strstr(text, key);
  return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

void gl_vitals_tick(struct gl_header *header) {
  if (!LOAD(state.owner) || !gl_due(&state.last_measured, MEASURE_PERIOD)) return;
  STORE(header->cpu, gl_clock(CLOCK_PROCESS_CPUTIME_ID));
  STORE(header->written, bytes_written());
  STORE(header->measured, gl_wall_clock());
}
