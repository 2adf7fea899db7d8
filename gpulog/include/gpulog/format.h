// What kernels and the host library both know of a log file. docs/format.md specifies it.
// It includes nothing, because NVRTC has no standard headers.
#ifndef GPULOG_FORMAT_H
#define GPULOG_FORMAT_H

#ifdef __CUDACC__
#define GPULOG_HD __host__ __device__
#else
#define GPULOG_HD
#endif

#ifdef __cplusplus
#define GPULOG_CONSTEXPR constexpr
#else
#define GPULOG_CONSTEXPR
#endif

typedef unsigned long long gpulog_u64;

// A CUDA context's log. Kernels that get a null one log nothing.
// It points to a gpulog_state on the device. Its low five bits say that one block in 2^n is sampled.
typedef struct gpulog_log *gpulog_t;

enum gpulog_level { GPULOG_LEVEL_DEBUG, GPULOG_LEVEL_INFO, GPULOG_LEVEL_WARN, GPULOG_LEVEL_ERROR, GPULOG_LEVEL_OFF };

enum gpulog_reason { GPULOG_RING_FULL, GPULOG_TOO_LARGE, GPULOG_DICTIONARY_FULL, GPULOG_TRACER, GPULOG_REASONS };

enum {
  GPULOG_SITE_FRAME = 5,
  GPULOG_LOG_FRAME = 20,
  GPULOG_LOG_HEAD = 8,        // words before a log frame's records
  GPULOG_RECORD_WORDS = 128,  // the most in one record
  GPULOG_SLOTS = 4096,
};

// The first page of a segment, whose layout belongs to the file's format version. A GPU writes
// whole sectors, so each writer has its own cache lines.
struct gpulog_control {
  gpulog_u64 dict_bytes;
  gpulog_u64 ring_bytes;
  gpulog_u64 counters;  // how many are ready, in a segment that has counters in place of a dictionary
  gpulog_u64 tracks;    // likewise, in one that has tracks
  gpulog_u64 unused0[12];

  gpulog_u64 head;  // in the host's segment only, like dict_head
  gpulog_u64 dict_head;
  gpulog_u64 unused1[14];

  gpulog_u64 dropped[16];  // by gpulog_reason

  gpulog_u64 tail;  // the reader's: space before it is free
  gpulog_u64 unused2[15];

  gpulog_u64 reported[16];  // the reader's: how much of `dropped` it has passed on

  gpulog_u64 anchor_clock;  // the device's global timer, as the library's clock kernel read it
};

// A context's cursors, in device memory, where atomics are fast. Words that change often have a
// cache line to themselves. Positions count words from the start of the ring's life.
//
// Kernels that were compiled against one release run with the library of another. So no field ever
// moves: a new one takes unused words, for which 0 must mean "absent", or goes at the end, where
// a kernel may use it only if it lies within `size`.
struct gpulog_state {
  unsigned threshold;  // the lowest level that is logged
  unsigned segment;
  unsigned size;        // of this struct, in the library; release 0.1.0 leaves it 0
  unsigned wait_ticks;  // of 1,024 ns: how long writers wait for space; 0 drops at once
  gpulog_u64 *ring;
  gpulog_u64 ring_words;
  gpulog_u64 *dict;
  gpulog_u64 dict_words;
  struct gpulog_control *control;
  gpulog_u64 unused1[9];

  gpulog_u64 claimed;  // credit that writers have taken
  gpulog_u64 limit;    // the position up to which space is free
  gpulog_u64 unused2[14];

  gpulog_u64 head;
  gpulog_u64 unused3[15];

  gpulog_u64 full_at;  // when the ring was last found full
  gpulog_u64 stall;    // the limit that writers wait at, and since when
  gpulog_u64 dict_head;
  gpulog_u64 unused4[13];

  gpulog_u64 dropped[16];  // by gpulog_reason

  // A hash table of the sites in the dictionary, and of the counts of their calls.
  struct gpulog_slot {
    gpulog_u64 key;
    gpulog_u64 count;
  } slots[GPULOG_SLOTS];
};

// Returns the words that a frame takes up, with its padding.
static inline GPULOG_HD gpulog_u64 gpulog_span(gpulog_u64 words) { return (words + 3) & ~3ULL; }

// Returns a frame's second word.
static inline GPULOG_HD GPULOG_CONSTEXPR gpulog_u64 gpulog_header(gpulog_u64 pos, gpulog_u64 words, gpulog_u64 kind) {
  return (pos >> 2 & 0xffffff) | words << 24 | kind << 40;
}

#define GPULOG_SALT 0xa0761d6478bd642fULL
#define GPULOG_STEP 0x9e3779b97f4a7c15ULL

// What the word at pos adds to its frame's checksum.
static inline GPULOG_HD gpulog_u64 gpulog_term(gpulog_u64 pos, gpulog_u64 word) {
  const gpulog_u64 a = word ^ GPULOG_SALT;
  const gpulog_u64 key = (2 * pos + 1) * GPULOG_STEP;
#ifdef __CUDA_ARCH__
  return __umul64hi(a, key) ^ a * key;
#else
  return (gpulog_u64)(__extension__((unsigned __int128)a * key) >> 64) ^ a * key;
#endif
}

// Stores a frame at pos in a ring of `words` words, or with 0 in memory that does not wrap.
static inline GPULOG_HD void gpulog_store(gpulog_u64 *ring, gpulog_u64 words, gpulog_u64 pos, unsigned kind,
                                          const gpulog_u64 *body, unsigned n) {
  const gpulog_u64 header = gpulog_header(pos, n + 2, kind);
  gpulog_u64 sum = gpulog_term(pos + 1, header);
  for (unsigned i = 0; i < n; i++) {
    ring[(pos + 2 + i) & (words - 1)] = body[i];
    sum += gpulog_term(pos + 2 + i, body[i]);
  }
  ring[(pos + 1) & (words - 1)] = header;
  ring[pos & (words - 1)] = sum;
}

#endif
