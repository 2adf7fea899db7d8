// An OpenCL program that prints all that it can observe of its queues and events, which must be the same with and
// without the layer. Its last line is the number of kernels that it launched.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LIST(...) ((const cl_queue_properties[]){__VA_ARGS__})

// Drivers let go of a command a moment after it ends. This gives a condition 2 s to come true.
#define PRINT_EVENTUALLY(what, condition)                                    \
  do {                                                                       \
    for (int tries = 0; tries < 2000 && !(condition); tries++) usleep(1000); \
    printf("  %s: %s\n", what, (condition) ? "yes" : "no");                  \
  } while (0)

enum {
  PROFILING = CL_QUEUE_PROFILING_ENABLE,
  OUT_OF_ORDER = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
  UNTOUCHED = 777,  // in an output that a call has not written
};

static cl_platform_id platform;
static cl_device_id device;
static int launches;

struct scene {
  cl_context context;
  cl_program program;
  cl_kernel kernel;
};

static struct scene new_scene(void) {
  const char *source = "kernel void touch(global int *x) { if (x) *x = 1; }";
  struct scene scene = {.context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)};
  scene.program = clCreateProgramWithSource(scene.context, 1, &source, NULL, NULL);
  if (clBuildProgram(scene.program, 0, NULL, NULL, NULL, NULL)) exit(1);
  scene.kernel = clCreateKernel(scene.program, "touch", NULL);
  clSetKernelArg(scene.kernel, 0, sizeof(cl_mem), NULL);
  return scene;
}

// `after` and `event` may be null.
static void launch(struct scene scene, cl_command_queue queue, const cl_event *after, cl_event *event) {
  const size_t one = 1;
  if (clEnqueueNDRangeKernel(queue, scene.kernel, 1, NULL, &one, NULL, after ? 1 : 0, after, event)) exit(1);
  launches++;
}

static void print_queue_info(const char *name, cl_command_queue queue, cl_command_queue_info question) {
  size_t needed = UNTOUCHED;
  cl_int error = clGetCommandQueueInfo(queue, question, 0, NULL, &needed);
  printf("  %s: error %d, %zu bytes;", name, error, needed);
  if (error) needed = 0;

  cl_ulong words[16] = {UNTOUCHED};
  printf(" error %d,", clGetCommandQueueInfo(queue, question, needed, words, NULL));
  for (size_t i = 0; i <= needed / sizeof *words; i++) printf(" %#lx", words[i]);
  printf("; with more room %d", clGetCommandQueueInfo(queue, question, sizeof words, words, NULL));
  if (needed) printf("; with too little %d", clGetCommandQueueInfo(queue, question, needed - 1, words, NULL));
  printf("\n");
}

static void print_times(const char *name, cl_event event) {
  printf("  times of %s:", name);
  for (cl_profiling_info which = CL_PROFILING_COMMAND_QUEUED; which <= CL_PROFILING_COMMAND_END; which++) {
    cl_ulong time = UNTOUCHED;
    size_t size = UNTOUCHED;
    const cl_int error = clGetEventProfilingInfo(event, which, sizeof time, &time, &size);
    printf(" %d %s %zu,", error, time == UNTOUCHED ? "untouched" : "written", size);
  }
  cl_ulong time;
  printf(" size alone %d,", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 0, NULL, &(size_t){0}));
  printf(" too little room %d,", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 1, &time, NULL));
  printf(" no such question %d\n", clGetEventProfilingInfo(event, 1, sizeof time, &time, NULL));
}

static void print_queue(struct scene scene, const char *name, cl_command_queue queue, cl_int error) {
  printf("%s: error %d\n", name, error);
  if (!queue) return;
  print_queue_info("properties", queue, CL_QUEUE_PROPERTIES);
  print_queue_info("list", queue, CL_QUEUE_PROPERTIES_ARRAY);

  cl_event gate = clCreateUserEvent(scene.context, NULL);
  cl_event kernel;
  cl_event marker;
  launch(scene, queue, &gate, &kernel);
  clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker);
  print_times("a waiting kernel", kernel);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFinish(queue);
  print_times("a kernel", kernel);
  print_times("a marker", marker);
  print_times("a user event", gate);
  clReleaseCommandQueue(queue);
  print_times("a kernel whose queue is released", kernel);
}

static void print_ways_to_make_queues(struct scene scene) {
  const struct {
    const char *name;
    const cl_queue_properties *list;
  } lists[] = {
      {"no list", NULL},
      {"an empty list", LIST(0)},
      {"a list with no bits", LIST(CL_QUEUE_PROPERTIES, 0, 0)},
      {"a list with profiling", LIST(CL_QUEUE_PROPERTIES, PROFILING, 0)},
      {"a list out of order", LIST(CL_QUEUE_PROPERTIES, OUT_OF_ORDER, 0)},
      {"a list with an unknown bit", LIST(CL_QUEUE_PROPERTIES, 1 << 20, 0)},
      {"a list with an unknown key", LIST(0x7777, 1, 0)},
      {"a list with a key twice", LIST(CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, 0, 0)},
  };
  __typeof__(&clCreateCommandQueueWithProperties) create_khr =
      clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandQueueWithPropertiesKHR");
  printf("the extension's function: %s\n", create_khr ? "there" : "missing");

  cl_int error = UNTOUCHED;
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
    cl_command_queue queue = clCreateCommandQueueWithProperties(scene.context, device, lists[i].list, &error);
    print_queue(scene, lists[i].name, queue, error);
    if (!create_khr) continue;
    queue = create_khr(scene.context, device, lists[i].list, &error);
    print_queue(scene, "the same by the extension", queue, error);
  }
  const cl_command_queue_properties bits[] = {0, PROFILING, OUT_OF_ORDER, 1 << 20};
  for (size_t i = 0; i < sizeof bits / sizeof *bits; i++) {
    cl_command_queue queue = clCreateCommandQueue(scene.context, device, bits[i], &error);
    print_queue(scene, "bits", queue, error);
  }
  cl_command_queue queue = clCreateCommandQueueWithProperties(NULL, device, NULL, &error);
  print_queue(scene, "no context", queue, error);
  print_queue_info("no queue", NULL, CL_QUEUE_PROPERTIES_ARRAY);
  print_times("no event", NULL);
}

static void print_queue_on_device(struct scene scene) {
  cl_command_queue_properties supported = 0;
  clGetDeviceInfo(device, CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, sizeof supported, &supported, NULL);
  if (!supported) return;
  cl_int error = UNTOUCHED;
  cl_command_queue queue = clCreateCommandQueueWithProperties(
      scene.context, device, LIST(CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | OUT_OF_ORDER, 0), &error);
  printf("on the device: error %d\n", error);
  print_queue_info("properties", queue, CL_QUEUE_PROPERTIES);
  print_queue_info("list", queue, CL_QUEUE_PROPERTIES_ARRAY);
}

static void print_switching_profiling(struct scene scene) {
  for (cl_bool enable = CL_FALSE; enable <= CL_TRUE; enable++) {
    cl_command_queue queue = clCreateCommandQueue(scene.context, device, 0, NULL);
    const bool driver_has_it = (*(cl_icd_dispatch **)queue)->clSetCommandQueueProperty;
    if (!driver_has_it) return;
    cl_command_queue_properties old = UNTOUCHED;
    const cl_int error = clSetCommandQueueProperty(queue, PROFILING, enable, &old);
    printf("before the switch: %#lx\n", old);
    print_queue(scene, enable ? "switched on" : "switched off", queue, error);
  }
}

// Queues with and without profiling take turns, and so get each other's handles where the driver reuses them.
static void print_events_of_released_queues(struct scene scene) {
  printf("released queues\n");
  cl_event events[12];
  for (int i = 0; i < 12; i++) {
    cl_command_queue queue = clCreateCommandQueue(scene.context, device, i % 2 ? PROFILING : 0, NULL);
    print_queue_info("properties", queue, CL_QUEUE_PROPERTIES);
    const bool keeps_event = i % 3 != 0;
    launch(scene, queue, NULL, &events[i]);
    clFinish(queue);
    if (!keeps_event) clReleaseEvent(events[i]);
    clReleaseCommandQueue(queue);
  }
  for (int i = 0; i < 12; i++) {
    if (i % 3 != 0) print_times("an event", events[i]);
  }
}

static cl_uint count;
#define REFERENCES(object, Kind, KIND) \
  (clGet##Kind##Info(object, CL_##KIND##_REFERENCE_COUNT, sizeof count, &count, NULL) ? UNTOUCHED : count)

static atomic_bool buffer_ended;
static atomic_bool context_ended;
static void on_buffer_end(cl_mem buffer, void *data) { buffer_ended = true; }
static void on_context_end(cl_context context, void *data) { context_ended = true; }

static void print_references(void) {
  printf("references\n");
  const struct scene scene = new_scene();
  cl_command_queue queue = clCreateCommandQueue(scene.context, device, 0, NULL);
  const cl_uint of_context = REFERENCES(scene.context, Context, CONTEXT);
  cl_event gate = clCreateUserEvent(scene.context, NULL);
  cl_event event;
  launch(scene, queue, &gate, &event);
  printf("  of a waiting event: %u\n", REFERENCES(event, Event, EVENT));
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFinish(queue);
  PRINT_EVENTUALLY("an ended event has 1", REFERENCES(event, Event, EVENT) == 1);
  clReleaseEvent(event);
  clReleaseEvent(gate);

  launch(scene, queue, NULL, NULL);
  clFinish(queue);
  PRINT_EVENTUALLY("the queue has 1", REFERENCES(queue, CommandQueue, QUEUE) == 1);
  launch(scene, queue, NULL, NULL);
  clFinish(queue);
  PRINT_EVENTUALLY("the context has as before", REFERENCES(scene.context, Context, CONTEXT) == of_context);

  cl_mem buffer = clCreateBuffer(scene.context, CL_MEM_READ_WRITE, sizeof(int), NULL, NULL);
  clSetMemObjectDestructorCallback(buffer, on_buffer_end, NULL);
  clSetKernelArg(scene.kernel, 0, sizeof(cl_mem), (void *)&buffer);
  launch(scene, queue, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(int), &(int){0}, 0, NULL, NULL);
  clFinish(queue);
  PRINT_EVENTUALLY("the buffer has 1", REFERENCES(buffer, MemObject, MEM) == 1);
  PRINT_EVENTUALLY("the kernel has 1", REFERENCES(scene.kernel, Kernel, KERNEL) == 1);
  clReleaseKernel(scene.kernel);
  PRINT_EVENTUALLY("the program has 1", REFERENCES(scene.program, Program, PROGRAM) == 1);
  printf("  building it again: %d\n", clBuildProgram(scene.program, 0, NULL, NULL, NULL, NULL));
  clReleaseProgram(scene.program);
  clReleaseMemObject(buffer);
  PRINT_EVENTUALLY("the buffer ends", buffer_ended);

  clSetContextDestructorCallback(scene.context, on_context_end, NULL);
  clRetainCommandQueue(queue);
  clReleaseCommandQueue(queue);
  clReleaseCommandQueue(queue);
  clReleaseContext(scene.context);
  PRINT_EVENTUALLY("the context ends", context_ended);
}

int main(void) {
  setlinebuf(stdout);
  if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
  const struct scene scene = new_scene();
  print_ways_to_make_queues(scene);
  print_queue_on_device(scene);
  print_switching_profiling(scene);
  print_events_of_released_queues(scene);

  // The layer's regular sweeps stop at so many waiting commands. So what it holds too long, it holds until the end.
  cl_command_queue blocked = clCreateCommandQueue(scene.context, device, 0, NULL);
  cl_event gate = clCreateUserEvent(scene.context, NULL);
  for (int i = 0; i < 300; i++) launch(scene, blocked, i ? NULL : &gate, NULL);
  print_references();
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFinish(blocked);

  printf("%d launches\n", launches);
  return 0;
}
