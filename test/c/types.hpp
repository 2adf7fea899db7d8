// One record of each type, from a kernel or from the host. testdata/types.txt is how they print.
#pragma once
#include <gpulog.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

struct Particle {
  float mass;
  int id;
  unsigned char flags[4];
};

enum class Phase : short { WARM = -3 };

GPULOG_HD inline void log_types(gpulog_t log) {
  const float array[] = {1.5f, -0.0f, 1e-45f};
  const double list[] = {0.1, 1e300, 5e-324};
  const char *pointed = "a string that is longer than the sixty-four bytes that a pointer keeps";
  const char *none = nullptr;
  const char padded[8] = "ab";

  GPULOG_INFO(log, "nothing, 100%%");
  GPULOG_INFO(log, "signed %hhd %hd %d %ld %lld", (signed char)-128, (short)-32768, -2147483647 - 1,
              -9223372036854775807L - 1, -1LL);
  GPULOG_INFO(log, "unsigned %hhu %hu %u %lu %zx", (unsigned char)255, (unsigned short)65535, ~0U, ~0UL, sizeof(int));
  GPULOG_INFO(log, "others %c %d %hd %p", 'x', true, Phase::WARM, (void *)0xdeadbeef00);
  GPULOG_INFO(log, "floats %a %a %g", 3.4028235e38f, 0x1.23456789abcdep-1000, -1.0 / (array[1] * array[1]));
  GPULOG_INFO(log, "strings %s|%-4s|%s|%s", "literal", padded, pointed, none);
  GPULOG_INFO(log, "struct %s", Particle{1, 2, {3, 4, 5, 6}});
  GPULOG_INFO(log, "arrays %a %a", array, gpulog::list(list, 3));
  GPULOG_INFO(log, "empty %d %g", 7, gpulog::list(list, 0));
  GPULOG_WARN(log, "named step=%d loss=%*.2f\n", 3, 6, 0.125);
}

// Whether a record is one of three of log_types(), and reads back as it was written.
inline bool reads_back(const gpulog_record &record) {
  if (!strcmp(record.format, "struct %s")) return gpulog::get<Particle>(record, 0).id == 2;
  if (!strcmp(record.format, "arrays %a %a")) {
    const auto *list = (const double *)record.arg[1].data;
    return record.arg[1].bytes == 3 * sizeof(double) && list[1] == 1e300;
  }
  return record.level == GPULOG_LEVEL_WARN && gpulog::get<double>(record, 2) == 0.125;
}

// Reads the program's own log, and prints what it finds.
inline void check_own_log() {
  int records = 0;
  int right = 0;
  const gpulog_u64 dropped = gpulog::read([&](const gpulog_record &record) {
    records++;
    if (reads_back(record)) right++;
  });
  printf("%d records, %d right, %llu dropped\n", records, right, dropped);
}
