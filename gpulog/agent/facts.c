// What a process says about itself.
#include "agent.h"

#include <fcntl.h>

static const char *const variables[] = {
    "GPULOG_WORKLOAD", "OTEL_SERVICE_NAME", "TRACEPARENT", "RANK",      "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
    "SLURM_PROCID",    "SLURM_JOB_ID",      "PBS_JOBID",   "LSB_JOBID", "TORCHELASTIC_RUN_ID",
};

// Adds the program, and Python's script or module. The other arguments may hold secrets.
static void command(struct gl_text *text, const char *cmdline, bool parent) {
  char line[4096] = "";
  int fd = open(cmdline, O_RDONLY | O_CLOEXEC);
  ssize_t n = read(fd, line, sizeof line - 2);
  close(fd);
  const char *slash = strrchr(line, '/'), *end = line + (n > 0 ? n : 0);
  if (!parent) gl_text_add(text, "program=%s", line);
  if (strncmp(slash ? slash + 1 : line, "python", 6) != 0) return;
  for (const char *arg = line + strlen(line) + 1; arg < end; arg += strlen(arg) + 1) {
    const char *next = arg + strlen(arg) + 1;
    if (*arg != '-') return gl_text_add(text, "script=%s", arg);
    if (arg[1] == 'W' || arg[1] == 'X') {
      if (!arg[2]) arg = next;
      continue;
    }
    const char *flag = arg[1] == '-' ? NULL : strpbrk(arg, "mc");
    if (flag && *flag == 'm') return gl_text_add(text, "module=%s", flag[1] ? flag + 1 : next);
    if (flag && !parent && !strncmp(next, "from multiprocessing.", 21)) {  // a worker goes by its parent's name
      char path[64];
      snprintf(path, sizeof path, "/proc/%d/cmdline", (int)getppid());
      command(text, path, true);
    }
    if (flag || !arg[1]) return;
  }
}

void gl_process_facts(struct gl_text *text) {
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  gl_text_add(text, "session=%.*s", (int)strcspn(gl_log.name, "."), gl_log.name);
  gl_text_add(text, "pid=%d", (int)getpid());
  gl_text_add(text, "host=%s", host);
  command(text, "/proc/self/cmdline", false);
  for (size_t i = 0; i < COUNT(variables); i++) {
    if (gl_env(variables[i])) gl_text_add(text, "%s=%.512s", variables[i], gl_env(variables[i]));
  }
}
