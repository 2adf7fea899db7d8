// What the files of this folder share. A "guest" is a profiler in the same process that uses CUPTI too.
#ifndef GPULOG_CUPTI_PRIVATE_H
#define GPULOG_CUPTI_PRIVATE_H

#include "cuda/cuda.h"
#include "cupti/api.h"
#include "cupti/cupti.h"
#include "cupti/launch_api.h"
#include "launch/launch.h"

// ---- library.c

struct gl_cupti {
  GL_CUPTI_FUNCTIONS(GL_FUNCTION_POINTER)
  GL_CUPTI_LATER_FUNCTIONS(GL_FUNCTION_POINTER)
  uint32_t version;
};

// Returns the real functions, not our hooks.
const struct gl_cupti *gl_cupti(void);
// Returns the library's handle, or null after saying why it cannot be used.
void *gl_cupti_load(void);

// ---- find.c

// Loads the CUPTI that the workload has, or would load.
void *gl_cupti_find(void);

// ---- attach.c

// Reports whether CUPTI hands its buffers to us. That goes on after we yield, for the guest's sake.
bool gl_cupti_attached(void);
// Reports whether its records become ours.
bool gl_cupti_timing(void);
// Reports whether this is the thread on which CUPTI hands over full buffers.
bool gl_on_cupti_thread(void);
// Stops timing for good, for a guest that cannot share.
void gl_cupti_yield(void);
// Yields, and leaves the buffers to the guest too.
void gl_cupti_detach(void);

// ---- plan.c: which kinds of record CUPTI should make. A set of kinds has a bit for each.

#define KIND(kind) (1ULL << (kind))
enum { KINDS_IN_A_SET = 64 };

#define WORK_KINDS (KIND(ACTIVITY_KERNEL) | KIND(ACTIVITY_COPY) | KIND(ACTIVITY_MEMSET) | KIND(ACTIVITY_PEER_COPY))
#define EXACT_KINDS (WORK_KINDS | KIND(ACTIVITY_WHOLE_GRAPH))
#define OUR_KINDS (EXACT_KINDS | KIND(ACTIVITY_MEMORY))

struct needs {
  bool timing;
  bool paused;
  bool light;           // as the user would have it
  bool all_nodes;       // graphs are never timed whole
  bool sampling_nodes;  // for the moment they are not
  bool instantiating;   // some thread is instantiating a graph
  bool no_memory;       // its records would do harm
  u64 guest_kinds;
};

// Reports whether launches are to be timed by CUPTI's records, and not by a sample.
bool gl_wants_exact(struct needs needs);
u64 gl_wanted_kinds(struct needs needs);
// Returns the kinds that may be switched just now.
u64 gl_switchable_kinds(bool launches_held, bool someone_waits);

// ---- kinds.c: brings CUPTI in line with the plan. Each of these applies its change.

// Returns CUPTI's result.
int gl_kinds_start(bool sees_launches);
void gl_kinds_apply(void);
// Makes a change that could not be made when it was asked for.
void gl_kinds_retry(void);
// Suspensions nest, and act like a pause that users do not see.
void gl_kinds_suspend(void);
void gl_kinds_resume(void);
void gl_kinds_sample_nodes(bool sampling);
// Returns CUPTI's result.
int gl_kinds_set_for_guest(uint32_t kind, bool on);
struct needs gl_kinds_needs(void);
// Reports whether a launch that is made now is left to CUPTI's record.
bool gl_kinds_exact(void);
// Reports whether CUDA_LAUNCH_BLOCKING makes each launch wait for its kernel.
bool gl_launches_block(void);
// Reports whether it may get a record even if not, as in the middle of a switch.
bool gl_kinds_may_record(void);
// Reports whether a graph's nodes count as kernels in their own right, and not as a sample.
bool gl_kinds_nodes_count(void);
void gl_on_graph_instantiation(const struct driver_call *call);
void gl_on_graph_instantiated(const void *info);

// ---- graphs.c

// Keeps graphs from being launched, if the launches under way end within `tries` short waits.
bool gl_graphs_hold(int tries);
enum { PATIENT_TRIES = 100 };
void gl_graphs_release(void);
void gl_graphs_note_tracing(bool nodes_traced);
void gl_on_graph_launch(const struct driver_call *call);
void gl_on_graph_destruction(const struct driver_call *call);
// Reports whether a later launch has written over the times of this one's nodes.
bool gl_graph_times_overwritten(uint32_t correlation);
bool gl_graphs_in_use(void);
// Returns whether nodes are to be traced from now on.
bool gl_graphs_decide_sampling(bool sampling);

// ---- graph_kernels.c

// These take the parameters of an instantiation, and of an update, that has succeeded.
void gl_graph_list_kernels(const void *parameters);
void gl_on_graph_update(const void *parameters);
void gl_graph_forget_kernels(void *executable);
// Writes the list of a graph's kernels if that is due. Returns the graph's id, or 0 if it is not known.
uint32_t gl_graph_launched(void *executable);

// ---- captured_stacks.c

// Takes a launch that has just made a node of a graph.
void gl_captured_launch(void *stream);
// Takes the id of an executable graph, and one of the nodes of the graph that it was made from.
void gl_captured_graph_instantiated(uint32_t executable, void *any_node);
// Takes the ids in a node's record. Returns 0 if it is not known.
uint32_t gl_captured_stack(uint32_t executable, u64 node);

// ---- launches.c

void gl_on_launch(uint32_t id, const struct driver_call *call);
// Takes a launch that the library makes itself.
void gl_on_own_launch(const struct driver_call *call);
// Has the process go exact, for a call that light timers cannot count. Inside a graph's launch, which holds a lock,
// the switch is left to the worker.
void gl_on_rare_launch(const struct driver_call *call);

// ---- repeated_launches.c

// Takes the callback of any driver call, and reports whether that was a launch that needs nothing more.
bool gl_on_repeated_launch(uint32_t id, const struct driver_call *call);
// Lets later launches that are like this one take the short way.
void gl_repeats_learn(uint32_t id, const struct driver_call *call, struct gl_stratum *stratum,
                      struct gl_stream *stream);
// The short way is allowed while timers run and are light, and CUPTI makes no records of work.
void gl_repeats_allow(bool allowed);
// Says that a guest gets the callbacks of launches, which ends the short way for good.
void gl_launches_share(void);

// ---- stream_captures.c

bool gl_is_captured(void *stream);
void gl_on_capture_begin(const struct driver_call *call);
void gl_on_capture_end(const struct driver_call *call);

// ---- waiting_calls.c

void gl_on_stream_wait(const struct driver_call *call);
void gl_on_own_stream_wait(const struct driver_call *call);
void gl_on_context_wait(const struct driver_call *call);
void gl_on_given_context_wait(const struct driver_call *call);
void gl_on_event_wait(const struct driver_call *call);
// Takes a call that may wait for the device, and proves nothing by returning.
void gl_on_blocking_call(const struct driver_call *call);
void gl_on_stream_destruction(const struct driver_call *call);
// Takes a call about memory, modules or contexts that has returned an error.
void gl_on_failed_call(uint32_t id, const struct driver_call *call);

// ---- launch_calls.c

bool gl_is_launch_call(uint32_t id);
// The next two take the id of a launch call.
bool gl_is_rare_launch_call(uint32_t id);
// Returns false for a call that will do no work.
bool gl_read_launch(uint32_t id, const struct driver_call *call, struct gl_launch *launch);

// ---- copy_calls.c: each reads the parameters of some calls, and returns false if they ask for no work

typedef bool read_launch_fn(const void *parameters, struct gl_launch *launch);
read_launch_fn gl_read_linear, gl_read_peer, gl_read_batch, gl_read_rectangle, gl_read_box;
read_launch_fn gl_read_to_array, gl_read_from_array, gl_read_between_arrays;
read_launch_fn gl_read_set_8, gl_read_set_16, gl_read_set_32;
read_launch_fn gl_read_set_rectangle_8, gl_read_set_rectangle_16, gl_read_set_rectangle_32;

// ---- buffers.c

// Has CUPTI use our buffers. Returns its result.
int gl_buffers_register(void);
bool gl_buffers_outstanding(void);
// Reports whether only a forced flush will keep the buffers' memory from growing further.
bool gl_buffers_overflowing(void);
// Takes the buffers whose work has ended, or with FLUSH_FORCED all. Returns CUPTI's result.
int gl_buffers_flush(uint32_t flags);
// Gives the work that is under way up to a second to end, and takes its records.
void gl_buffers_settle(void);
// Reads CUPTI's count of dropped records, which clears it, for us and the guest. Returns CUPTI's result.
int gl_buffers_count_dropped(void *context, uint32_t stream);

// ---- activity.c

// It works in memory that comes with each buffer, since the thread that flushes may have a small stack.
enum { CONVERSION_BYTES = 16 << 10 };
void gl_activity_convert(uint8_t *buffer, size_t valid, void *workspace);

// ---- correlation.c

// How a launch was counted at its callback.
struct counted {
  struct gl_awaited awaited;
  bool light;  // it was counted for good, so its record must not be
};

// Where in the program a launch was made.
struct origin {
  u64 region;
  uint32_t stack;
};

void gl_correlation_note(uint32_t correlation, struct origin origin, struct counted counted);
// Says that records are about to come on, under light timers. Every later launch must be noted.
void gl_correlation_leave_light(void);
// Gives a launch's origin. Only the first to ask gets it as awaited, and must end that.
struct counted gl_correlation_take(uint32_t correlation, struct origin *origin);

// ---- clock.c

// A straight line from CUPTI's clock to the wall clock.
struct clock_fit {
  enum { FIT_UNKNOWN, FIT_SAME_CLOCK, FIT_LINE } kind;
  u64 ticks;
  int64_t wall;  // at that many ticks
  double nanoseconds_per_tick;
};

// Returns 0 for a timestamp of 0, and if the fit is unknown.
int64_t gl_wall_time(const struct clock_fit *fit, u64 timestamp);
struct clock_fit gl_clock_fit(void);
void gl_clock_start(void);
void gl_clock_calibrate(void);
// Makes a guest's clock CUPTI's. Returns CUPTI's result.
int gl_clock_change(cupti_clock_fn clock);

// ---- anchors.c

#define CLOCK_KERNEL "gpulog_clock"

uint32_t gl_anchors_log_opening(const struct gl_device_log *log);
void gl_anchors_launch(void);
// Takes the times of the clock kernel's record, which are 0 if they never came.
void gl_anchors_complete(uint32_t context, int64_t start, int64_t end);
// Reports whether a stream is a device log's, whose copies are none of the workload's.
bool gl_is_own_stream(uint32_t context, uint32_t stream);

// ---- memory.c

// Gauges are indexed by memory kind. Those of devices come after these, so index 0 is unused and means none.
enum {
  MAX_DEVICES = 64,
  NO_GAUGE = GL_DEVICE_MEMORY,
  FIRST_DEVICE_GAUGE = GL_HOST_MEMORY + 1,
  GAUGES = FIRST_DEVICE_GAUGE + MAX_DEVICES,
};

size_t gl_device_gauge(uint32_t device);
size_t gl_location_gauge(struct memory_location location, uint32_t allocation_type);
// Takes a change that has happened just now.
void gl_memory_change(size_t gauge, int64_t bytes);
void gl_memory_record(const struct memory_activity *record, int64_t time);
// Applies the changes that calls made up to a time.
void gl_memory_catch_up(int64_t until);
void gl_memory_report(void);
// Reports whether CUPTI's records of memory would slow or crash the program.
bool gl_memory_records_unwanted(void);
// Suspensions of those records nest.
void gl_memory_suspend_records(bool suspended);
void gl_on_array_create(const struct driver_call *call);

// ---- allocations.c

void gl_on_mem_alloc(const void *parameters);
void gl_on_mem_alloc_pitch(const void *parameters);
void gl_on_mem_alloc_managed(const void *parameters);
void gl_on_mem_alloc_host(const void *parameters);
void gl_on_host_alloc(const void *parameters);
void gl_on_host_register(const void *parameters);
void gl_on_mem_free(const struct driver_call *call);
void gl_on_mem_free_async(const struct driver_call *call);
// Notes a change that a record told of, so that the end of its context can undo it.
void gl_allocations_note_record(uint32_t context, size_t gauge, int64_t bytes);
void gl_memory_context_ended(uint32_t context);

// ---- physical.c

void gl_on_mem_create(const void *parameters);
void gl_on_mem_retain(const void *parameters);
void gl_on_mem_map(const void *parameters);
void gl_on_mem_release(const struct driver_call *call);
void gl_on_mem_unmap(const struct driver_call *call);

// ---- pools.c

void gl_on_context_created(const void *info);
void gl_on_pool_use(const void *parameters);
void gl_on_graph_memory_use(const void *parameters);
void gl_on_pool_create(const void *parameters);
void gl_on_pool_get(const void *parameters);
void gl_on_pool_destroy(const struct driver_call *call);
// Reports whether the program allocates from pools so often that a record of each allocation would slow it.
bool gl_pools_busy(void);
// Brings the gauges in line with what the pools hold. It comes before any other change to them, or a peak could add
// up memory that was never held at one time.
void gl_pools_measure(void);

// ---- core_dumps.c

// Returns what asks for them, as a clause, or null.
const char *gl_core_dumps_asked_for(void);
void gl_on_core_dump_setting(const void *parameters);

// ---- probes.c

void gl_on_module_load(const void *parameters);
void gl_on_library_load_file(const void *parameters);
void gl_on_library_load_data(const void *parameters);

// ---- callbacks.c

// Returns CUPTI's result.
int gl_callbacks_subscribe(void);
void gl_callbacks_unsubscribe(void);
// Reports whether launches will call back.
bool gl_callbacks_enable(void);
int gl_guest_subscribe(void **subscriber, cupti_callback_fn callback, void *data);
int gl_guest_subscribe_v2(void **subscriber, cupti_callback_fn callback, void *data,
                          struct subscriber_options *options);
int gl_guest_unsubscribe(void *subscriber);
void gl_guest_end_subscription(void);
int gl_guest_enable_callback(uint32_t on, void *subscriber, int domain, uint32_t id);
int gl_guest_enable_domain(uint32_t on, void *subscriber, int domain);
int gl_guest_enable_all_domains(uint32_t on, void *subscriber);

// ---- guest_records.c

void gl_guest_set_callbacks(cupti_request_fn request, cupti_complete_fn complete);
// Reports whether the guest has had a kind on since its last flush.
bool gl_guest_recording(void);
// Reports whether this thread is in one of the guest's buffer callbacks.
bool gl_guest_in_callback(void);
void gl_guest_note_kind(uint32_t kind, bool on);
void gl_guest_note_all_kinds_off(void);
void gl_guest_forward(uint8_t *buffer, size_t valid);
// Hands over what was forwarded, at the end of a flush by the guest.
void gl_guest_deliver(void);
void gl_guest_add_dropped(size_t records);
size_t gl_guest_take_dropped(void);

// ---- guest_copies.c

// Has each other libcupti that is loaded, now or later, pass its calls on to the one that we have hooked.
bool gl_guest_share_with_copies(void *library);
// Returns the name of a loaded object that has CUPTI linked into it, or null.
const char *gl_guest_with_static_cupti(void);

// ---- guest_hooks.c

bool gl_guest_hook(void *library);

#endif
