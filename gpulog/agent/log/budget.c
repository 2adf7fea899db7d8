// The folder's budget. Go producers follow the same rules, and testdata/budget.json holds both to them.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "log/private.h"

#define DEFAULT_BUDGET (512ULL << 20)

// An exporter removes ended logs itself, and gets this long to do so.
enum { WAITS_FOR_EXPORTER = 20, WAIT_MICROSECONDS = 10000 };

struct survey {
  u64 bytes;
  char oldest[NAME_MAX + 1];  // the oldest log that nobody uses, or empty
  struct timespec oldest_time;
};

// The default leaves half of the file system, which others need too.
static u64 default_budget(int folder) {
  struct statvfs file_system;
  if (fstatvfs(folder, &file_system) || !file_system.f_blocks) return DEFAULT_BUDGET;
  const u64 half = (u64)file_system.f_blocks * file_system.f_frsize / 2;
  return half < DEFAULT_BUDGET ? half : DEFAULT_BUDGET;
}

static u64 budget(int folder) {
  const char *value = gl_env("GPULOG_BUDGET");
  if (!value) return default_budget(folder);

  const bool digits_only = strspn(value, "0123456789") == strlen(value);
  const u64 mebibytes = strtoull(value, NULL, 10);
  if (digits_only && mebibytes <= INT64_MAX >> 20) return mebibytes << 20;
  GL_SAY_ONCE("GPULOG_BUDGET must be a whole number of MiB. Using the default.");
  return default_budget(folder);
}

static bool is_log(const char *name) {
  const char *extension = strrchr(name, '.');
  return extension && !strcmp(extension, ".gpulog");
}

static bool is_before(struct timespec a, struct timespec b) {
  return a.tv_sec == b.tv_sec ? a.tv_nsec < b.tv_nsec : a.tv_sec < b.tv_sec;
}

static struct survey survey_folder(int folder, bool find_oldest) {
  struct survey survey = {0};
  DIR *entries = fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!entries) return survey;

  for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
    struct stat status;
    if (fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode)) continue;
    survey.bytes += status.st_size;

    const bool older = !*survey.oldest || is_before(status.st_mtim, survey.oldest_time);
    if (find_oldest && older && is_log(entry->d_name) && !gl_file_in_use(folder, entry->d_name)) {
      snprintf(survey.oldest, sizeof survey.oldest, "%s", entry->d_name);
      survey.oldest_time = status.st_mtim;
    }
  }
  closedir(entries);
  return survey;
}

// The exporter reports the size of this file as the number of logs that were lost.
static void count_lost_log(int folder) {
  GL_SCOPED_DESCRIPTOR lost = gl_folder_create_file(folder, ".lost", O_WRONLY | O_APPEND);
  if (lost < 0) return;
  if (write(lost, "", 1) < 0) GL_SAY_ONCE("cannot count a lost log in %s (%m)", gl_folder_path());
}

static bool remove_oldest_log(int folder) {
  const struct survey survey = survey_folder(folder, true);
  if (!*survey.oldest) return false;
  if (unlinkat(folder, survey.oldest, 0)) return errno == ENOENT;  // another producer removed it, and counted it
  count_lost_log(folder);
  return true;
}

// Reports whether it is worth looking again.
static bool make_room(int folder, bool could_fit, int *waits) {
  if (!gl_folder_has_exporter(folder)) return could_fit && remove_oldest_log(folder);
  if (*waits == WAITS_FOR_EXPORTER) return false;
  ++*waits;
  usleep(WAIT_MICROSECONDS);
  return true;
}

bool gl_folder_admits(int folder, u64 bytes) {
  const u64 most = budget(folder);
  int waits = 0;
  while (survey_folder(folder, false).bytes + bytes > most) {
    if (make_room(folder, bytes <= most, &waits)) continue;
    count_lost_log(folder);
    GL_SAY_ONCE(
        "%s is over its budget of %llu MiB, so a log is not recorded: raise GPULOG_BUDGET, or use a larger tmpfs",
        gl_folder_path(), most >> 20);
    return false;
  }
  return true;
}
