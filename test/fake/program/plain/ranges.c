// NVTX ranges.
#include <signal.h>
#include <sys/wait.h>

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

// Each argument is a range's name, which is pushed as a text and again as a registered string.
SCENARIO(named_ranges) {
  nvtx_initialize();
  for (char **name = arguments; *name; name++) {
    nvtx_push(*name);
    nvtx_pop();
    nvtx_push_message(NVTX_MESSAGE_TYPE_REGISTERED, nvtx_register(NULL, *name));
    nvtx_pop();
  }
}

// Each spin has a length of its own.
SCENARIO(nested_ranges) {
  struct gpu gpu = open_gpu(0);
  run_empty(&gpu, 1);
  nvtx_initialize();
  void *domain = nvtx_domain("library");

  nvtx_push("never popped");
  nvtx_push("recursive");
  launch_spin(&gpu, 4 * MILLISECOND);
  nvtx_push("between");
  nvtx_push("recursive");
  launch_spin(&gpu, 8 * MILLISECOND);
  for (int i = 0; i < 3; i++) nvtx_pop();

  nvtx_push("ends first");
  nvtx_push_in(domain, NVTX_MESSAGE_TYPE_ASCII, "ends last");
  launch_spin(&gpu, 16 * MILLISECOND);
  nvtx_pop();
  launch_spin(&gpu, 32 * MILLISECOND);
  nvtx_pop_in(domain);
  synchronize(&gpu);
}

// One kernel runs in two ranges, three times as often in the first, and a graph runs in a third.
SCENARIO(ranges_of_many_steps) {
  struct gpu gpu = open_gpu(0);
  nvtx_initialize();
  nvtx_push("capture");
  CUgraphExec graph = make_graph(&gpu);
  nvtx_pop();

  for (int step = 0; step < 400; step++) {
    nvtx_push("step");
    nvtx_push("forward");
    for (int i = 0; i < 3; i++) launch_spin(&gpu, MILLISECOND / 2);
    nvtx_pop();
    nvtx_push("update");
    launch_spin(&gpu, MILLISECOND / 2);
    nvtx_pop();
    nvtx_push("replay");
    run_graph(&gpu, graph, 1);
    nvtx_pop();
    nvtx_pop();
  }
}

static void push_numbered(const char *text, int number) {
  char name[64];
  snprintf(name, sizeof name, "%s %d", text, number);
  nvtx_push(name);
}

// The arguments are the numbers of epochs and of batches. Each batch launches a kernel in each of 50 layers.
SCENARIO(numbered_ranges) {
  struct gpu gpu = open_gpu(0);
  nvtx_initialize();
  for (int epoch = 0; epoch < atoi(arguments[0]); epoch++) {
    push_numbered("epoch", epoch);
    for (int batch = 0; batch < atoi(arguments[1]); batch++) {
      push_numbered("batch", batch);
      for (int layer = 0; layer < 50; layer++) {
        push_numbered("layer", layer);
        nvtx_push("operator");
        launch_empty(&gpu, 1);
        nvtx_pop();
        nvtx_pop();
      }
      nvtx_pop();
      synchronize(&gpu);
    }
    nvtx_pop();
  }
}

// A range stays open while the test restarts the exporter.
SCENARIO(range_across_restart) {
  struct gpu gpu = open_gpu(0);
  nvtx_initialize();
  nvtx_push("job");
  for (int round = 0; round < 2; round++) {
    nvtx_push("step");
    launch_spin(&gpu, 10 * MILLISECOND);
    nvtx_pop();
    synchronize(&gpu);
    if (round == 0) wait_for_test("launched");
  }
}

// As PyTorch's DataLoader does, it forks workers that use no GPU. One ends with _exit, and one is killed.
SCENARIO(ranges_in_workers) {
  struct gpu gpu = open_gpu(0);
  nvtx_initialize();
  nvtx_push("train");
  nvtx_push("load");
  nvtx_pop();
  for (int worker = 0; worker < 2; worker++) {
    if (fork() == 0) {
      nvtx_push("load");
      nvtx_pop();
      if (worker == 1) raise(SIGKILL);
      _exit(0);
    }
    EXPECT(wait(NULL) > 0);
  }
  run_empty(&gpu, 1);
  nvtx_pop();
}
