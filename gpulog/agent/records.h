// The host's side of the file format. gpulog/record.go has the Go twins of these structs.
#ifndef GPULOG_RECORDS_H
#define GPULOG_RECORDS_H

#include <stdint.h>

typedef unsigned long long u64;

#define GL_MAGIC "GPULOG\0\x1a"
enum { GL_VERSION = 1, GL_PAGE = 4096, GL_SEGMENTS = 64, GL_FRAME_WORDS = 8192, GL_NAMES = 1 << 16 };

enum { GL_PROCESS = 1, GL_DEVICE, GL_CONTEXT, GL_NAME, GL_SITE };
enum { GL_WORK = 16, GL_REGION, GL_NOTE, GL_MEMORY, GL_LOG, GL_ANCHOR, GL_TALLY, GL_LOSS, GL_STATUS };

enum { GL_NOT_ATTACHED, GL_CAPTURING, GL_PAUSED, GL_UNAVAILABLE, GL_YIELDED };

struct gl_preamble {
  char magic[8];
  uint32_t version, recording;
  u64 unused[2];
};

struct gl_header {
  struct gl_preamble preamble;
  uint32_t segments, closed, capture, unused[5];
  uint32_t level, pause, read;  // requests from outside, and a reader's mark
};

enum { GL_KERNEL, GL_COPY, GL_GRAPH };
enum { GL_SAMPLED = 1, GL_UNTIMED = 2 };
enum { GL_OTHER_DIRECTION, GL_TO_DEVICE, GL_TO_HOST, GL_IN_DEVICE, GL_IN_HOST, GL_TO_PEER, GL_MEMSET };

struct gl_work {
  int64_t start, end, queued, submitted;
  u64 bytes, region;
  uint32_t name, graph, correlation, launch, context, stream, shared, count, grid[3];
  uint16_t block[3], registers;
  uint8_t kind, flags, device, direction;
};

enum { GL_HAS_HOST_TIME = 1, GL_HAS_DEVICE_TIME = 2, GL_HAS_STEP = 4, GL_REGION_OPEN = 8, GL_HAS_ENERGY = 32 };
#define GL_IN_TRACE (1ULL << 63)
#define GL_IN_SAMPLED_TRACE (1ULL << 62)

struct gl_region {
  u64 id, parent;
  int64_t start, end, queued, submitted, device_time, step;
  double energy[3];
  uint8_t trace[16], span[8];
  uint32_t name, thread, count, flags;
};

// A parsed traceparent. bits is 0 when there is none.
struct gl_caller {
  uint8_t trace[16], span[8];
  u64 bits;
};

enum { GL_DEVICE_MEMORY, GL_PINNED_MEMORY, GL_MAPPED_MEMORY, GL_HOST_MEMORY };

struct gl_memory {
  int64_t time;
  u64 bytes, peak;
  uint8_t kind, device, unused[6];
};

struct gl_anchor {
  int64_t device_time, start, end;
  uint32_t segment, unused;
};

enum { GL_DAMAGED = 4 };

struct gl_loss {
  u64 records, bytes, reason;
};

struct gl_status {
  int64_t time, since;
  uint8_t capture, exit, unused[6];
};

#endif
