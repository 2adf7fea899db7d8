// Launches from native frames of every shape. Usage: native [LIBRARY...], where each library is a build of plugin.c.
#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

void stacks_start(void);
uint32_t stacks_here(void);
uint32_t driver_launch(uint32_t (*callback)(void));

// Such a function stays a frame of its own, under its own name.
#define FRAME __attribute__((noipa)) static
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

// Beside each id it prints the depth that libc's unwinder finds.
FRAME void launch(const char *label) {
  void *calls[1024];
  const int depth = backtrace(calls, 1024);
  for (int i = 0; i < 2; i++) {
    printf("{\"Label\": \"%s\", \"ID\": %u, \"Depth\": %d}\n", label, driver_launch(stacks_here), depth);
  }
}

static void clean_up(void *pointer) { KEEP(pointer); }

// With -fexceptions, its entry in the tables has the form of C++'s.
FRAME void fixed(const char *label) {
  __attribute__((cleanup(clean_up))) char large[40000];
  KEEP(large);
  launch(label);
  KEEP(large);
}

// It leaves what earlier calls wrote on the stack, so that an unwinder which guesses finds their return addresses.
FRAME void variable(const char *label, size_t bytes) {
  char *space = alloca(bytes);
  KEEP(space);
  fixed(label);
  KEEP(space);
}

FRAME void realigned(const char *label, size_t bytes) {
  _Alignas(128) char aligned[128];
  char *space = alloca(bytes);
  KEEP(aligned);
  KEEP(space);
  variable(label, bytes);
  KEEP(space);
}

FRAME void left(size_t bytes) {
  realigned("left", bytes);
  KEEP(0);
}

FRAME void right(size_t bytes) {
  variable("right", bytes);
  KEEP(0);
}

FRAME void recurse(int depth) {
  if (depth) recurse(depth - 1);
  if (!depth) launch("deep");
  KEEP(0);
}

FRAME void *worker(void *unused) {
  for (size_t bytes = 16; bytes < 2000; bytes += 48) variable("thread", bytes);
  return unused;
}

void handler(int signal) {
  launch("handler");
  KEEP(signal);
}

FRAME void fiber(void) { printf("{\"Label\": \"fiber\", \"ID\": %u}\n", driver_launch(stacks_here)); }

static void run_threads(void) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 128 << 10);
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], &small, worker, NULL);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

void run_fiber(void) {
  static char stack[256 << 10];
  ucontext_t back;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  context.uc_link = &back;
  makecontext(&context, fiber, 0);
  swapcontext(&back, &context);
}

FRAME void run_plugin(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  void (*enter)(void (*)(const char *)) = dlsym(library, "enter");
  char replacement[4096];
  snprintf(replacement, sizeof replacement, "%s.new", path);
  rename(replacement, path);  // if there is one
  usleep(30000);              // longer than a tick of the kernel's clock
  enter(launch);
  dlclose(library);
}

int main(int count, char **arguments) {
  stacks_start();
  for (size_t bytes = 4000; bytes >= 16; bytes -= 16) {
    left(bytes);
    right(4016 - bytes);
  }
  recurse(600);
  run_threads();
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // which object to both
  signal(SIGUSR1, handler);
  raise(SIGUSR1);
  run_fiber();
#endif
  for (int i = 1; i < count; i++) run_plugin(arguments[i]);
  return 0;
}
