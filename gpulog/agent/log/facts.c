// What a process says about itself. The rest of its command line and environment may hold secrets,
// so the choice is made here, before anything is written. Go producers make the same choice, and
// testdata/commands.json holds both to it.
#include "log/private.h"

static const char *const variables[] = {
    "GPULOG_WORKLOAD", "OTEL_SERVICE_NAME", "TRACEPARENT", "RANK",      "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
    "SLURM_PROCID",    "SLURM_JOB_ID",      "PBS_JOBID",   "LSB_JOBID", "TORCHELASTIC_RUN_ID",
};

// What a Python command line runs.
struct target {
  enum { NOTHING, SCRIPT, MODULE, CODE } kind;
  const char *text;
};

static bool is_python(const char *program) {
  const char *slash = strrchr(program, '/');
  return gl_after_prefix(slash ? slash + 1 : program, "python");
}

// Returns null after the last argument.
static const char *next_argument(const struct command_line *line, const char *argument) {
  const char *next = argument + strlen(argument) + 1;
  return next < line->text + line->length ? next : NULL;
}

// An option that takes a value. That is the rest of its argument, or else the next one.
struct option {
  char letter;  // 0 if the argument has no such option
  const char *value;
};

// Short options can share an argument, as in "-um".
static struct option option_with_value(const char *argument) {
  if (!strcmp(argument, "--check-hash-based-pycs")) return (struct option){.letter = '-', .value = ""};
  const char *letter = gl_after_prefix(argument, "--") ? NULL : strpbrk(argument, "cmWX");
  if (!letter) return (struct option){0};
  return (struct option){.letter = *letter, .value = letter + 1};
}

static struct target script_named(const char *argument) {
  const bool standard_input = !argument || !strcmp(argument, "-");
  return (struct target){.kind = standard_input ? NOTHING : SCRIPT, .text = argument};
}

// Reads a command line as Python does, up to the argument that says what to run.
static struct target python_target(const struct command_line *line) {
  const char *argument = is_python(line->text) ? next_argument(line, line->text) : NULL;
  for (; argument; argument = next_argument(line, argument)) {
    if (!strcmp(argument, "--")) return script_named(next_argument(line, argument));
    const bool is_option = argument[0] == '-' && argument[1];
    if (!is_option) return script_named(argument);

    struct option option = option_with_value(argument);
    if (option.letter && !*option.value) {
      argument = next_argument(line, argument);
      option.value = argument;
    }
    if (!argument) break;
    if (option.letter == 'm') return (struct target){.kind = MODULE, .text = option.value};
    if (option.letter == 'c') return (struct target){.kind = CODE, .text = option.value};
  }
  return (struct target){.kind = NOTHING};
}

void gl_command_facts(struct gl_text *text, const struct command_line *own, const struct command_line *parent) {
  if (own->length) gl_text_add(text, "program=%s", own->text);

  struct target target = python_target(own);
  const bool is_worker = target.kind == CODE && gl_after_prefix(target.text, "from multiprocessing.");
  if (is_worker) target = python_target(parent);
  if (target.kind == SCRIPT) gl_text_add(text, "script=%s", target.text);
  if (target.kind == MODULE && *target.text) gl_text_add(text, "module=%s", target.text);

  for (size_t i = 0; i < COUNT(variables); i++) {
    const char *value = gl_env(variables[i]);
    if (value) gl_text_add(text, "%s=%.512s", variables[i], value);
  }
}

void gl_process_facts(struct gl_text *text, const char *session) {
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  gl_text_begin(text, 0);
  gl_text_add(text, "session=%s", session);
  gl_text_add(text, "pid=%d", (int)getpid());
  gl_text_add(text, "host=%s", host);

  char parent_path[32];
  snprintf(parent_path, sizeof parent_path, "/proc/%d/cmdline", (int)getppid());
  static struct command_line own;  // too large for a small stack; the file's lock guards both
  static struct command_line parent;
  own.length = gl_read_file("/proc/self/cmdline", own.text, sizeof own.text);
  parent.length = gl_read_file(parent_path, parent.text, sizeof parent.text);
  gl_command_facts(text, &own, &parent);
}
