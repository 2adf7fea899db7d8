// The energy counters: NVML's for a GPU, and powercap's for processors and their memory.
#include "meter.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>

static struct {
  int (*Init_v2)(void), (*DeviceGetHandleByUUID)(const char *, void **),
      (*DeviceGetTotalEnergyConsumption)(void *, u64 *);
} nvml;
static bool has_nvml;

static void load_nvml(void) {
#define S(name) \
  { "nvml" #name, (void *)&nvml.name }
  static const struct gl_symbol symbols[] = {S(Init_v2), S(DeviceGetHandleByUUID), S(DeviceGetTotalEnergyConsumption)};
  void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  has_nvml = library && !gl_bind(library, symbols, COUNT(symbols)) && !nvml.Init_v2();
}

void *gl_board(int device) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_nvml);
  char uuid[48];
  void *board;
  gl_device_uuid(device, true, uuid);
  return has_nvml && !nvml.DeviceGetHandleByUUID(uuid, &board) && gl_board_energy(board, &(u64){0}) ? board : NULL;
}

bool gl_board_energy(void *board, u64 *millijoules) {
  return !nvml.DeviceGetTotalEnergyConsumption(board, millijoules);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct zone {
  int domain, fd;
  u64 range, last, total;
} zones[32];
static size_t zone_count;

static bool read_text(int fd, char text[32]) {
  ssize_t n = pread(fd, text, 31, 0);
  text[n > 0 ? n : 0] = 0;
  return n > 0;
}

static int open_in(const char *zone, const char *file, char text[32]) {
  char path[4200];
  snprintf(path, sizeof path, "%s/%s", zone, file);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  read_text(fd, text);
  return fd;
}

// A package's zone covers its cores, so those are left out. Its memory has a zone of its own.
static void find_zones(void) {
  char pattern[4096], name[32], range[32], now[32];
  glob_t found;
  snprintf(pattern, sizeof pattern, "%s/intel-rapl:*",
           gl_env("GPULOG_POWERCAP") ? gl_env("GPULOG_POWERCAP") : "/sys/class/powercap");
  if (glob(pattern, 0, NULL, &found)) return;
  for (size_t i = 0; i < found.gl_pathc && zone_count < COUNT(zones); i++) {
    close(open_in(found.gl_pathv[i], "name", name));
    close(open_in(found.gl_pathv[i], "max_energy_range_uj", range));
    const int domain = !strncmp(name, "package", 7) ? CPU : !strncmp(name, "dram", 4) ? DRAM : -1;
    if (domain < 0) continue;
    const int fd = open_in(found.gl_pathv[i], "energy_uj", now);
    zones[zone_count] = (struct zone){domain, fd, strtoull(range, NULL, 10), strtoull(now, NULL, 10), 0};
    STORE(zone_count, zone_count + 1);
  }
  globfree(&found);
}

// Fails if any of the domain's zones cannot be read, because the rest would be too little.
bool gl_host_energy(int domain, u64 *microjoules) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_zones);
  HOLD(mutex);
  bool any = false;
  *microjoules = 0;
  for (struct zone *z = zones; z < zones + zone_count; z++) {
    char text[32];
    if (z->domain != domain) continue;
    if (!read_text(z->fd, text)) return false;
    const u64 now = strtoull(text, NULL, 10);
    z->total += now >= z->last ? now - z->last : z->range - z->last + now;
    z->last = now;
    *microjoules += z->total;
    any = true;
  }
  return any;
}

// A counter wraps every few minutes, so it is read often enough to see each lap.
int gl_energy_tick(void) {
  static int64_t last;
  if (LOAD(zone_count) && gl_clock(CLOCK_MONOTONIC) - last > 10000 * MS) {
    last = gl_clock(CLOCK_MONOTONIC);
    for (int domain = CPU; domain <= DRAM; domain++) gl_host_energy(domain, &(u64){0});
  }
  return GL_IDLE_MS;
}

void gl_energy_forked(void) { mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }
