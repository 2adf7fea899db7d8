// Programs whose threads are unusual. The argument chooses one.
#include <gpulog.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void *take_reading(void *unused) {
  gpulog_meter *meter;
  if (gpulog_meter_create(&meter, "reading", 0) || gpulog_meter_start(meter, NULL) || gpulog_meter_stop(meter)) exit(1);
  gpulog_meter_destroy(meter);
  return unused;
}

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (!strcmp(argv[1], "small_stack")) pthread_attr_setstacksize(&attributes, 16 << 10);
  pthread_t thread;
  pthread_create(&thread, &attributes, take_reading, NULL);
  if (!strcmp(argv[1], "main_ends_first")) pthread_exit(NULL);
  pthread_join(thread, NULL);
  return 0;
}
