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

static bool starts_with(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }

static bool is_python(const char *program) {
  const char *slash = strrchr(program, '/');
  return starts_with(slash ? slash + 1 : program, "python");
}

// Returns null after the last argument.
static const char *next_argument(const struct command_line *line, const char *argument) {
  const char *next = argument + strlen(argument) + 1;
  return next < line->text + line->length ? next : NULL;
}

// Short options can be joined. Four take a value: the rest of the argument, or else the next one.
static const char *option_with_value(const char *argument) {
  const bool long_option = argument[1] == '-';
  return long_option ? NULL : strpbrk(argument, "mcWX");
}

static struct target python_target(const struct command_line *line) {
  const struct target nothing = {.kind = NOTHING};
  if (!is_python(line->text)) return nothing;

  for (const char *argument = next_argument(line, line->text); argument; argument = next_argument(line, argument)) {
    if (*argument != '-') return (struct target){.kind = SCRIPT, .text = argument};
    const bool standard_input = !argument[1];
    if (standard_input) return nothing;

    const char *option = option_with_value(argument);
    if (!option) continue;
    const char *value = option + 1;
    if (!*value) {
      argument = next_argument(line, argument);
      value = argument;
    }
    if (!value) return nothing;
    if (*option == 'm') return (struct target){.kind = MODULE, .text = value};
    if (*option == 'c') return (struct target){.kind = CODE, .text = value};
  }
  return nothing;
}

void gl_command_facts(struct gl_text *text, const struct command_line *own, const struct command_line *parent) {
  gl_text_add(text, "program=%s", own->text);

  struct target target = python_target(own);
  const bool is_worker = target.kind == CODE && starts_with(target.text, "from multiprocessing.");
  if (is_worker) target = python_target(parent);
  if (target.kind == SCRIPT) gl_text_add(text, "script=%s", target.text);
  if (target.kind == MODULE) gl_text_add(text, "module=%s", target.text);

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
  struct command_line own;
  struct command_line parent;
  own.length = gl_read_file("/proc/self/cmdline", own.text, sizeof own.text);
  parent.length = gl_read_file(parent_path, parent.text, sizeof parent.text);
  gl_command_facts(text, &own, &parent);
}
