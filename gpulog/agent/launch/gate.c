// The gate holds a stream back while an event, a launch and another event are put in it, so that the
// events time the launch and not the host.
//
// The launching thread opens it a few microseconds later. But a launch may itself wait for its stream,
// as when the driver enlarges the device's stack. So a watchdog opens any gate that it finds closed twice
// in a row. It has a thread of its own and calls no driver, whose locks that launch may hold.
#include <sys/mman.h>

#include "launch/private.h"

#define LONGEST_SLEEP (3600 * SECOND)

enum {
  GATE_SPACING = 128,   // bytes
  QUIET_WATCHES = 250,  // after so many with no new ticket, the watchdog sleeps
  FAR_AHEAD = 1 << 30,  // of any ticket; they are compared round a circle
};

static struct {
  struct gl_gate *gates;  // never removed
  enum { NOT_STARTED, STARTED, NO_THREAD } watchdog;
  unsigned threads;  // that have been given a gate
  bool finished;
  struct gl_event in_use;
} state GL_STATE;

bool gl_gate_open(struct gl_gate *gate, uint32_t ticket) {
  uint32_t seen = LOAD(*gate->word);
  do {
    if ((int32_t)(seen - ticket) >= 0) return false;
    STORE(gate->opened_at, gl_monotonic_clock());
  } while (!REPLACE(*gate->word, seen, ticket));
  return true;
}

// Reports whether any gate has been closed since the last time.
static bool open_overdue_gates(void) {
  bool used = false;
  for (struct gl_gate *gate = LOAD(state.gates); gate; gate = gate->next) {
    gl_gate_open(gate, gate->ticket_at_last_watch);
    const uint32_t latest = LOAD(gate->last_ticket);
    if (latest != gate->ticket_at_last_watch) used = true;
    gate->ticket_at_last_watch = latest;
  }
  return used;
}

static void watch_until_quiet(void) {
  for (int quiet = 0; quiet < QUIET_WATCHES && !LOAD(state.finished);) {
    usleep(WATCH_PERIOD / MICROSECOND);
    quiet = open_overdue_gates() ? 0 : quiet + 1;
  }
}

// While the event stays raised, closing a gate makes no system call.
static void watch(void) {
  pthread_setname_np(pthread_self(), "gpulog-gate");
  for (;;) {
    gl_event_clear(&state.in_use);
    if (LOAD(state.finished)) return;
    const bool missed_a_ticket = open_overdue_gates();
    if (missed_a_ticket || gl_event_wait(&state.in_use, LONGEST_SLEEP)) watch_until_quiet();
  }
}

static bool start_watchdog(void) {
  __typeof__(state.watchdog) not_started = NOT_STARTED;
  if (REPLACE(state.watchdog, not_started, STARTED) && !gl_thread_start(watch)) STORE(state.watchdog, NO_THREAD);
  return LOAD(state.watchdog) == STARTED;
}

// The page is ours and is never unmapped, so the watchdog can touch it after its context has gone.
static bool make_gates(struct gl_gate gates[GATES], size_t bytes) {
  void *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return false;
  madvise(page, bytes, MADV_DONTFORK);  // a copy on write would leave the device with the child's page

  for (size_t i = 0; i < GATES; i++) {
    gates[i].word = (uint32_t *)((char *)page + i * GATE_SPACING);
    gates[i].next = LOAD(state.gates);
    while (!REPLACE(state.gates, gates[i].next, &gates[i])) continue;
  }
  return true;
}

int gl_gates_prepare(struct gl_gate gates[GATES]) {
  const size_t bytes = (size_t)sysconf(_SC_PAGESIZE);
  const bool made = gates[0].word || make_gates(gates, bytes);
  if (!made || !start_watchdog()) return CUDA_OUT_OF_MEMORY;

  void *page = gates[0].word;
  void *on_device = NULL;
  int error = gl_cuda()->MemHostRegister_v2(page, bytes, CUDA_MAPPED_MEMORY);
  if (!error) error = gl_cuda()->MemHostGetDevicePointer_v2(&on_device, page, 0);
  for (size_t i = 0; !error && i < GATES; i++) gates[i].word_on_device = (char *)on_device + i * GATE_SPACING;
  return error;
}

struct gl_gate *gl_gate_of_thread(struct gl_gate gates[GATES]) {
  static __thread unsigned number;
  if (!number) number = ADD(state.threads, 1);
  return &gates[number % GATES];
}

int gl_gate_close(struct gl_gate *gate, void *stream, uint32_t *ticket) {
  *ticket = ADD(gate->last_ticket, 1);
  gl_event_raise(&state.in_use);
  if (LOAD(state.finished)) return CUDA_NOT_READY;
  return gl_cuda()->StreamWaitValue32_v2(stream, gate->word_on_device, *ticket, CUDA_WAIT_UNTIL_REACHED);
}

void gl_gates_finish(void) {
  (void)EXCHANGE(state.finished, true);
  gl_event_raise(&state.in_use);
  for (struct gl_gate *gate = LOAD(state.gates); gate; gate = gate->next) {
    gl_gate_open(gate, LOAD(gate->last_ticket) + FAR_AHEAD);
  }
}
