// What the folders that share a budget hold.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "log/private.h"

static bool is_log(const char *name) {
  const char *extension = strrchr(name, '.');
  return extension && !strcmp(extension, ".gpulog");
}

static bool is_before(struct timespec a, struct timespec b) {
  return a.tv_sec == b.tv_sec ? a.tv_nsec < b.tv_nsec : a.tv_sec < b.tv_sec;
}

static DIR *list(int folder, const char *name) {
  const int descriptor = gl_subfolder_open(folder, name);
  DIR *entries = descriptor < 0 ? NULL : fdopendir(descriptor);
  if (!entries) gl_close_descriptor(&descriptor);
  return entries;
}

// `neighbour` is the folder's name, or empty for the producer's own.
static void add_folder(struct survey *survey, int folder, const char *neighbour) {
  DIR *entries = list(folder, ".");
  if (!entries) return;
  const bool drained = gl_folder_has_exporter(folder);

  for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
    const char *name = entry->d_name;
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode)) continue;
    survey->bytes += status.st_size;
    if (!is_log(name) || gl_file_is_locked(folder, name, PRODUCER_BYTE)) continue;

    survey->ended += status.st_size;
    const bool older = !*survey->oldest || is_before(status.st_mtim, survey->oldest_time);
    if (older && !drained && !gl_file_is_locked(folder, name, READER_BYTE)) {
      snprintf(survey->oldest, sizeof survey->oldest, "%s", name);
      snprintf(survey->oldest_neighbour, sizeof survey->oldest_neighbour, "%s", neighbour);
      survey->oldest_time = status.st_mtim;
    }
  }
  closedir(entries);
}

static bool is_neighbour(int other, const char *name, const struct stat *own) {
  struct stat status;
  if (fstat(other, &status) || status.st_dev != own->st_dev || status.st_ino == own->st_ino) return false;
  if (status.st_uid != geteuid()) return false;
  return gl_folder_has_default_name(name) || gl_folder_has_run_name(name) || gl_folder_has_exporter(other);
}

// Adds the user's other folders of logs beside this one: the default one, those of runs, and any that an exporter
// drains.
static void add_neighbours(struct survey *survey, int folder) {
  struct stat own;
  DIR *entries = fstat(folder, &own) ? NULL : list(folder, "..");
  if (!entries) return;

  for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
    const char *name = entry->d_name;
    const bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
    if (!may_be_folder || !strcmp(name, ".") || !strcmp(name, "..")) continue;
    GL_SCOPED_DESCRIPTOR other = gl_subfolder_open(dirfd(entries), name);
    if (other >= 0 && is_neighbour(other, name, &own)) add_folder(survey, other, name);
  }
  closedir(entries);
}

struct survey gl_survey(int folder, struct budget budget) {
  struct survey own = {.limit = budget.own};
  add_folder(&own, folder, "");
  if (!budget.shared) return own;

  struct survey all = own;
  all.limit = budget.shared;
  add_neighbours(&all, folder);
  return all.limit - all.bytes < own.limit - own.bytes ? all : own;
}

bool gl_survey_remove_oldest(int folder, const struct survey *survey) {
  char path[sizeof "../" + NAME_MAX] = ".";
  if (*survey->oldest_neighbour) snprintf(path, sizeof path, "../%s", survey->oldest_neighbour);
  GL_SCOPED_DESCRIPTOR holder = gl_subfolder_open(folder, path);
  if (holder < 0 || unlinkat(holder, survey->oldest, 0)) return false;
  gl_folder_count_lost(holder);
  return true;
}
