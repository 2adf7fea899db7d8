// The energy counters of processors and their memory, from Linux's powercap.
#include <fcntl.h>
#include <glob.h>
#include <limits.h>

#include "meter/private.h"

enum { MAX_ZONES = 32, NUMBER_TEXT = 32 };

// A counter wraps every few minutes, so it is read often enough to see each lap.
#define READ_PERIOD (10 * SECOND)

struct zone {
  enum energy_domain domain;
  struct gl_file counter;
  u64 range;  // at which it wraps
  u64 last;
  u64 total;
};

static struct {
  struct gl_lock lock;
  bool searched;
  struct zone zones[MAX_ZONES];
  size_t count;
  int64_t last_tick;
} state GL_STATE;

static bool read_counter(struct zone *zone, u64 *microjoules) {
  char text[NUMBER_TEXT] = "";
  if (pread(gl_file_descriptor(&zone->counter), text, sizeof text - 1, 0) <= 0) return false;
  *microjoules = strtoull(text, NULL, 10);
  return true;
}

static void read_attribute(const char *folder, const char *name, char text[NUMBER_TEXT]) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  gl_read_file(path, text, NUMBER_TEXT);
}

// A package's zone covers its cores, so those are left out. Its memory has a zone of its own.
static void add_zone(const char *folder) {
  char name[NUMBER_TEXT];
  read_attribute(folder, "name", name);
  const bool is_package = gl_after_prefix(name, "package");
  const bool is_memory = gl_after_prefix(name, "dram");
  if (!is_package && !is_memory) return;

  struct zone *zone = &state.zones[state.count];
  zone->domain = is_package ? CPU : DRAM;
  char range[NUMBER_TEXT];
  read_attribute(folder, "max_energy_range_uj", range);
  zone->range = strtoull(range, NULL, 10);

  // A zone that cannot be read stays in the list, and makes its domain fail.
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/energy_uj", folder);
  gl_file_adopt(&zone->counter, open(path, O_RDONLY | O_CLOEXEC), path, O_RDONLY);
  read_counter(zone, &zone->last);
  ADD(state.count, 1);
}

static void find_zones(void) {
  const char *root = gl_env("GPULOG_POWERCAP");
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "%s/intel-rapl:*", root ? root : "/sys/class/powercap");
  glob_t found;
  if (glob(pattern, 0, NULL, &found)) return;
  for (size_t i = 0; i < found.gl_pathc && state.count < MAX_ZONES; i++) add_zone(found.gl_pathv[i]);
  globfree(&found);
}

// Fails if any of the domain's zones cannot be read, because the rest would be too little.
bool gl_powercap_energy(enum energy_domain domain, u64 *microjoules) {
  GL_HOLD(held, state.lock, PART);
  if (!held) return false;
  if (!state.searched) find_zones();
  state.searched = true;

  bool has_zone = false;
  *microjoules = 0;
  for (size_t i = 0; i < state.count; i++) {
    struct zone *zone = &state.zones[i];
    if (zone->domain != domain) continue;
    u64 now;
    if (!read_counter(zone, &now)) return false;
    const bool wrapped = now < zone->last;
    zone->total += now - zone->last + (wrapped ? zone->range : 0);
    zone->last = now;
    *microjoules += zone->total;
    has_zone = true;
  }
  return has_zone;
}

int64_t gl_powercap_tick(void) {
  if (LOAD(state.count) && gl_due(&state.last_tick, READ_PERIOD)) {
    u64 unused;
    gl_powercap_energy(CPU, &unused);
    gl_powercap_energy(DRAM, &unused);
  }
  return GL_IDLE_TICK;
}
