// Says whose code a file of Python is, and names it from its package or the script's folder down.
#include <limits.h>
#include <sys/stat.h>

#include "stack/python.h"

static struct {
  char *script_folder;  // that of the outermost file of the user's own, in the first stack to have one
  bool runs_command;    // as `python -c` does, whose code is called <string> like any that is generated
} state GL_STATE;

// Returns what follows the last occurrence of a part, or null.
static const char *after_last(const char *text, const char *part) {
  const char *after = NULL;
  for (const char *at = strstr(text, part); at; at = strstr(at + 1, part)) after = at + strlen(part);
  return after;
}

// Returns what follows the folder whose name starts where a part ends, or null.
static const char *after_folder(const char *path, const char *part) {
  const char *inside = after_last(path, part);
  const char *slash = inside ? strchr(inside, '/') : NULL;
  return slash ? slash + 1 : NULL;
}

// Returns the part of a path that is inside a folder, or null.
static const char *inside(const char *path, const char *folder) {
  return folder ? gl_after_prefix(gl_after_prefix(path, folder), "/") : NULL;
}

// multiprocessing starts its workers with a command of its own.
static bool is_spawned_worker(void) {
  char line[512];
  const size_t length = gl_read_file("/proc/self/cmdline", line, sizeof line);
  const char *command = "from multiprocessing.";
  return memmem(line, length, command, strlen(command));
}

// For a name in angle brackets. A path may follow it, as in "<eval_with_key>.3 from /home/me/net.py:9 in forward".
static struct gl_python_file without_file(char *name, bool outermost) {
  static const char *const typed[] = {"<stdin", "<python-input-", "<ipython-input-", "<console>"};
  char *bracket = strchr(name, '>');
  if (bracket) bracket[strcspn(bracket, " ")] = '\0';
  if (gl_after_prefix(name, "<frozen ")) return (struct gl_python_file){GL_STANDARD_CODE, gl_base_name(name)};

  const bool is_string = !strcmp(name, "<string>");
  if (is_string && outermost && !is_spawned_worker()) STORE(state.runs_command, true);
  bool own = is_string && LOAD(state.runs_command);
  for (size_t i = 0; i < COUNT(typed); i++) own |= gl_after_prefix(name, typed[i]) != NULL;
  return (struct gl_python_file){own ? GL_OWN_CODE : GL_GENERATED_CODE, gl_base_name(name)};
}

static const char *in_packages(const char *path) {
  const char *name = after_last(path, "/site-packages/");
  if (!name) name = after_last(path, "/dist-packages/");
  if (name) return name;

  // The few lines that an installer writes for a package's command, such as bin/vllm.
  enum { LONGEST_LAUNCHER = 1024 };
  const char *command = after_last(path, "/bin/");
  if (!command || strpbrk(command, "/.")) return NULL;
  struct stat status;
  return !stat(path, &status) && status.st_size <= LONGEST_LAUNCHER ? command : NULL;
}

static const char *in_standard_library(const char *path) {
  const char *name = after_folder(path, "/lib/python3.");
  return name ? name : after_folder(path, "/lib64/python3.");
}

static bool in_compiler_cache(const char *path) {
  static const char *const folders[] = {"/torchinductor_", "/torch_compile_cache/", "/.triton/"};
  for (size_t i = 0; i < COUNT(folders); i++) {
    const char *found = strstr(path, folders[i]);
    if (found && strchr(found + 1, '/')) return true;
  }
  return inside(path, gl_env("TORCHINDUCTOR_CACHE_DIR")) || inside(path, gl_env("TRITON_CACHE_DIR"));
}

// Takes links and dots out of a path's folder, since Python gives the script's path as it was typed. Returns false if
// there is no such folder.
static bool resolve_folder(char *path, size_t size) {
  const char *base = gl_base_name(path);
  char *folder = strndup(path, (size_t)(base - path));
  char *real = folder ? realpath(folder, NULL) : NULL;
  free(folder);
  if (!real) return false;

  const size_t folder_bytes = strcmp(real, "/") ? strlen(real) : 0;
  const size_t base_bytes = strlen(base) + 1;
  const bool fits = folder_bytes + 1 + base_bytes <= size;
  if (fits) {
    memmove(path + folder_bytes + 1, base, base_bytes);
    memcpy(path, real, folder_bytes);  // NOLINT(bugprone-not-null-terminated-result): the base name ends it
    path[folder_bytes] = '/';
  }
  free(real);
  return fits;
}

static const char *script_folder(const char *own_path) {
  if (LOAD(state.script_folder)) return LOAD(state.script_folder);
  char *folder = strndup(own_path, (size_t)(gl_base_name(own_path) - 1 - own_path));
  char *none = NULL;
  if (!REPLACE(state.script_folder, none, folder)) free(folder);
  return LOAD(state.script_folder);
}

// Returns an absolute path from its top package down, or its base name if it is in none.
static const char *from_top_package(const char *path) {
  char *marker = malloc(PATH_MAX);
  const char *name = gl_base_name(path);
  while (marker && name > path + 1) {
    snprintf(marker, PATH_MAX, "%.*s__init__.py", (int)(name - path), path);
    if (access(marker, F_OK)) break;
    name = (const char *)memrchr(path, '/', (size_t)(name - 1 - path)) + 1;
  }
  free(marker);
  return name;
}

// Returns the later of two places in one text, of which the second may be null.
static const char *later(const char *place, const char *other) { return other && other > place ? other : place; }

// The script's folder or a package may lie above a home folder, or another that is named after the user.
static const char *below_user(const char *path, const char *name) {
  const char *home = gl_env("HOME");
  const char *users[] = {gl_env("USER"), gl_env("LOGNAME"), home ? gl_base_name(home) : NULL};
  for (size_t i = 0; i < COUNT(users); i++) {
    char folder[NAME_MAX + 3];
    snprintf(folder, sizeof folder, "/%s/", users[i] ? users[i] : "");
    name = later(name, after_last(path, folder));
  }
  const char *in_homes = gl_after_prefix(path, "/home/");
  const char *home_end = in_homes ? strchr(in_homes, '/') : NULL;
  return later(name, home_end ? home_end + 1 : NULL);
}

static const char *own_name(char *path, size_t size) {
  if (!resolve_folder(path, size)) return gl_base_name(path);
  const char *name = inside(path, script_folder(path));
  return below_user(path, name ? name : from_top_package(path));
}

struct gl_python_file gl_python_file(char *path, size_t size, bool outermost) {
  if (*path == '<') return without_file(path, outermost);
  const char *installed = in_packages(path);
  if (installed) return (struct gl_python_file){GL_INSTALLED_CODE, installed};
  const char *standard = in_standard_library(path);
  if (standard) return (struct gl_python_file){GL_STANDARD_CODE, standard};
  if (in_compiler_cache(path)) return (struct gl_python_file){GL_GENERATED_CODE, gl_base_name(path)};
  return (struct gl_python_file){GL_OWN_CODE, own_name(path, size)};
}
