// NVTX ranges.
#include "../nvtx.h"
#include "../program.h"

// The kernel of "inner" runs after its range has ended, and another thread launches during "later".
SCENARIO(ranges) {
  struct gpu gpu = open_gpu(0);
  nvtx_initialize();
  nvtx_push("outer");
  launch_spin(&gpu, 20 * MILLISECOND);
  nvtx_push("inner");
  launch(&gpu, SHAPED, 0, 0, 0);
  nvtx_pop();
  nvtx_pop();

  nvtx_push("later");
  CHECK(pthread_join(start_thread(run_ten_on_new_stream, &gpu), NULL));
  nvtx_pop();
  synchronize(&gpu);
}

static void *push_and_end(void *unused) {
  nvtx_push("in a thread");
  nvtx_pop();
  nvtx_push("never popped");
  return NULL;
}

SCENARIO(range_names) {
  nvtx_initialize();
  nvtx_push_wide(L"wide");
  nvtx_pop();
  nvtx_push_message(NVTX_MESSAGE_TYPE_ASCII, "message");
  nvtx_pop();
  nvtx_push_message(NVTX_MESSAGE_TYPE_UNICODE, L"wide message");
  nvtx_pop();
  nvtx_push_message(NVTX_MESSAGE_TYPE_REGISTERED, nvtx_register(NULL, "registered"));
  nvtx_pop();

  nvtx_push(NULL);
  nvtx_pop();
  nvtx_push("");
  nvtx_pop();
  nvtx_push_message(0, NULL);
  nvtx_pop();

  CHECK(pthread_join(start_thread(push_and_end, NULL), NULL));
  report("pop with nothing pushed is negative", nvtx_pop() < 0);
}

// Each domain has a stack of its own, so "first" ends first although "second" was pushed after it.
static void overlap(void *one, void *other, void *first, void *second) {
  nvtx_push_in(one, NVTX_MESSAGE_TYPE_REGISTERED, first);
  nvtx_push_in(other, NVTX_MESSAGE_TYPE_REGISTERED, second);
  nvtx_pop_in(one);
  nvtx_pop_in(other);
}

SCENARIO(domains) {
  nvtx_initialize();
  void *one = nvtx_domain("one");
  void *other = nvtx_domain("other");
  overlap(one, other, nvtx_register(one, "first"), nvtx_register(other, "second"));
}

SCENARIO(wide_domains) {
  nvtx_initialize();
  void *one = nvtx_domain_wide(L"one");
  void *other = nvtx_domain_wide(L"other");
  overlap(one, other, nvtx_register_wide(one, L"first"), nvtx_register_wide(other, L"second"));
}

SCENARIO(seventy_nested_ranges) {
  nvtx_initialize();
  for (int i = 0; i < 70; i++) nvtx_push("nested");
  for (int i = 0; i < 70; i++) nvtx_pop();
}
