// The fake GPU's state, and how the fake CUPTI watches it. Times are those of fake_now.
#ifndef FAKE_MODEL_H
#define FAKE_MODEL_H

#include "../api/cupti.h"
#include "../machine/machine.h"

// One life of a context. It is never freed, so that late calls can be refused.
struct context {
  CUcontext handle;  // a later context may get the same
  uint32_t id;
  int device;
  bool destroyed;
  CUresult fault;  // once a kernel has faulted, every call in the context returns this
  struct stream *legacy_stream;
  unsigned stack_bytes;          // of the deepest kernel so far
  uint64_t kinds_on, kinds_off;  // CUPTI's settings for this context alone
  struct context *next;
};

// It is never freed, and its work goes on after it is destroyed.
struct stream {
  CUstream handle;
  uint32_t id;
  struct context *context;
  bool blocking, destroyed;
  const void *thread;         // whose per-thread stream this is, or null
  int64_t length;             // of its queue
  struct work *first, *last;  // the work that has not ended
  int64_t idle_since;
  int64_t host_returned;  // from a copy that waited, as the script has it; or 0
  int engine;             // of its last kernel, copy or memset
  struct capture *capture;
  struct stream *next;
};

// A marker is an event's, and a wait is for a word of memory or for other work. A write is of such a word.
enum work_kind { KERNEL, COPY, MEMSET, MARKER, WAIT, WRITE, CHILD_GRAPH };
enum { MOST_ARGUMENTS = 3, REGISTERS_PER_THREAD = 16 };

static inline bool is_traceable(enum work_kind kind) { return kind == KERNEL || kind == COPY || kind == MEMSET; }

// One side of a copy.
struct place {
  CUdeviceptr address;
  size_t pitch, rows;  // of each slice
  bool pageable;
};

// One item on a stream. The stream, an event and CUPTI may each hold a reference.
struct work {
  enum work_kind kind;
  struct stream *stream;
  uint32_t correlation;  // of the call that queued it
  uint32_t graph;        // the id of the executable graph that it is a node of, or 0
  uint64_t node;         // its graph's id above its place in that graph, or 0
  int64_t queued, duration, start, end;
  int64_t delay;  // from when the stream comes to it until its start
  bool ended;
  bool unrecorded;  // CUPTI has no record of its own for it
  // Does what the work does to memory, once its duration is over. CUDA_ERROR_NOT_READY makes it go on.
  CUresult (*effect)(const struct work *work);

  struct {
    CUfunction function;
    const char *name;
    unsigned grid[3], block[3], static_shared, dynamic_shared;
    uint64_t arguments[MOST_ARGUMENTS];
    int64_t grid_id;
  } kernel;

  struct {
    struct place to, from;
    size_t width, height, depth, bytes;
    uint8_t direction;  // as CUPTI numbers them
    uint32_t value;     // of a memset: four bytes that it repeats
    const struct context *to_context, *from_context;
  } copy;

  struct {
    CUdeviceptr address;
    uint32_t value;
    bool stood_still;
    struct work *work;
  } wait;

  CUgraph child;
  struct work *overwrites;  // earlier work that gets this work's times as well
  int references;
  void *own_bytes;  // what it copies, if the driver took that at once
  struct work *next;
};

enum { MOST_NODES = 32 };

// A graph is a chain: each node waits for the one before it.
struct CUgraph_st {
  struct work nodes[MOST_NODES];
  size_t count;
  uint32_t id;
};

struct CUgraphExec_st {
  struct CUgraph_st graph;  // with the nodes of its child graphs in their place, and an id of its own
  bool can_be_timed_whole;
  struct work *last_traced[MOST_NODES];  // the nodes of the last launch whose nodes CUPTI traced
};

struct allocation {
  CUdeviceptr address;
  char *memory;
  size_t bytes;
  unsigned kind;  // as CUPTI numbers them
  bool pooled;
  bool registered;  // the program owns the memory
  struct context *context;
  struct allocation *next;
};

// A call of the driver that is under way.
struct call {
  const char *name;
  uint32_t id, correlation;
  const void *parameters;   // null for the calls that api/cuda_calls.h has no struct for
  bool per_thread;          // it takes the null stream for the per-thread stream
  CUfunction function;      // that it launches
  const char *kernel;       // that function's name
  struct context *context;  // the thread's, or null if it has none that lives
  CUresult result;
  bool traced;
  uint64_t start;            // on CUPTI's clock
  uint64_t subscriber_data;  // which a callback may keep from entry to exit
};

// What the driver tells CUPTI. Each of these may let go of the lock for a while.
struct tracer {
  void (*call_began)(struct call *call);
  void (*call_ended)(struct call *call);
  void (*context_created)(struct context *context);
  void (*context_ending)(struct context *context);
  void (*memory_changed)(const struct call *call, struct allocation allocation, bool released);
  void (*work_launched)(struct work *work);
  void (*graph_instantiated)(const struct call *call, CUgraphExec executable);
  void (*graph_launched)(CUgraphExec executable, struct work **nodes);
};

#pragma GCC visibility push(default)

void fake_attach(const struct tracer *tracer);
int fake_driver_version(void);
// Reports whether this is the child of a process that had initialised CUDA.
bool fake_forked(void);
// Ends all work whose time has come. There is no thread for that: each call begins with it.
void fake_advance(void);
struct work *fake_hold(struct work *work);
void fake_release(struct work *work);
// These return null for a handle that is not live.
struct context *fake_context(CUcontext handle);
struct stream *fake_stream(struct context *context, CUstream handle, bool per_thread);

#pragma GCC visibility pop

#endif
