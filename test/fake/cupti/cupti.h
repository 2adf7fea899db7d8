// What the files of the fake libcupti.so share.
#ifndef FAKE_CUPTI_H
#define FAKE_CUPTI_H

#include "../driver/model.h"

// Every function of CUPTI starts with this. It holds the lock until the function returns.
#define ENTER()                                          \
  LOCK_UNTIL_RETURN();                                   \
  if (fake_forked()) return CUPTI_ERROR_NOT_INITIALIZED; \
  TRY(fake_scripted(__func__))

// library.c
enum { VERSION_12_9 = 27, VERSION_12_9_UPDATE = 28, VERSION_13_0 = 130001, VERSION_13_2 = 130200 };
uint32_t version(void);

// kinds.c
extern int graph_launches_under_way;
bool is_on(unsigned kind, const struct context *context);
bool buffers_are_per_thread(void);
void reset_kinds(void);

// buffers.c
struct buffer_callbacks {
  CUpti_BuffersCallbackRequestFunc request;
  CUpti_BuffersCallbackCompleteFunc complete;
  CUpti_BuffersCallbackRequestFunc_v2 request_v2;
  CUpti_BuffersCallbackCompleteFunc_v2 complete_v2;
};
void start_thread_once(void);
void register_buffer_callbacks(struct buffer_callbacks callbacks);
// A record's times are filled in when its buffer is handed over, from the start of `first` to the
// end of `last`. Both are null for a record that is complete already.
void add_record(const void *record, struct work *first, struct work *last);
void reset_buffers(void);

// records.c
size_t record_size(const void *record);  // 0 for a kind that is not known
void set_times(void *record, uint64_t start, uint64_t end);
bool record_work(struct work *work);  // whether its kind is on
void record_graph(struct work *first, struct work *last);
void record_memory(const struct call *call, struct allocation allocation, bool released);
void record_call_began(struct call *call);
void record_call_ended(const struct call *call);

// clock.c
uint64_t timestamp(void);
// Turns the times of work into timestamps.
struct conversion {
  int64_t time;
  uint64_t timestamp;
  double ticks_per_nanosecond;
  int64_t valid_since;  // work that was queued before this has no times
};
struct conversion measure_conversion(void);
uint64_t convert(const struct conversion *conversion, int64_t time);
void reset_clock(void);

// subscriber.c
CUptiResult subscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data);
CUptiResult check_subscriber(CUpti_SubscriberHandle handle);
void call_subscriber(unsigned domain, uint32_t id, const void *info);
void reset_subscriber(void);

#endif
