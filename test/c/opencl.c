// An OpenCL program. Its arguments choose what it does:
//   plain        launches 25 kernels, and knows nothing of libgpulog
//   profile      takes explicit profiles
//   bench N      prints the microseconds that each of N tiny kernels takes
//   bench-own N  the same, reading each kernel's times itself, as a program without the layer would
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <gpulog.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(call)                                   \
  do {                                                \
    const int error_ = (call);                        \
    if (error_) {                                     \
      fprintf(stderr, "%s gave %d\n", #call, error_); \
      exit(1);                                        \
    }                                                 \
  } while (0)

enum {
  VALUES = 4096,
  GROUP_SIZE = 64,
  BATCH = 256,  // kernels between two waits of the benchmark
};

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;
static float values[VALUES];

static void set_up(cl_command_queue_properties properties) {
  cl_platform_id platform;
  cl_device_id device;
  CHECK(clGetPlatformIDs(1, &platform, NULL));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, properties, NULL);

  const char *source = "kernel void advance(global float *x) { x[get_global_id(0)] += 1; }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  kernel = clCreateKernel(program, "advance", NULL);

  buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), (void *)&buffer));
  CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof values, values, 0, NULL, NULL));
}

// Launches the kernel behind the event `after`, and gives its own in `event`. Either may be null.
static void launch(size_t items, const cl_event *after, cl_event *event) {
  const size_t group_size = GROUP_SIZE;
  const cl_uint waits = after ? 1 : 0;
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group_size, waits, after, event));
}

static void plain(void) {
  for (int i = 0; i < 25; i++) launch(VALUES, NULL, NULL);
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1024, values, 0, NULL, NULL));
  printf("%g\n", values[7]);
}

static void profile_step(gpulog_meter *meter, int step, const cl_event *after) {
  cl_event first;
  cl_event last;
  launch(VALUES, after, &first);
  launch(VALUES, NULL, &last);
  CHECK(gpulog_meter_opencl(meter, first, last, step));
  clReleaseEvent(first);  // the library must hold a reference of its own
}

// Step 1 waits 50 ms for a user event, so it completes after step 2 has been asked for. It prints step 2's seconds.
static void profile(void) {
  cl_event gate = clCreateUserEvent(context, NULL);
  gpulog_meter *meter;
  CHECK(gpulog_meter_create(&meter, "sweep", 0));
  profile_step(meter, 1, &gate);
  profile_step(meter, 2, NULL);

  const struct timespec wait = {.tv_nsec = 50000000};
  nanosleep(&wait, NULL);
  clSetUserEventStatus(gate, CL_COMPLETE);
  CHECK(clFinish(queue));

  double seconds;
  CHECK(gpulog_meter_read(meter, GPULOG_DEVICE_TIME, &seconds));
  printf("%.9f\n", seconds);
  gpulog_meter_destroy(meter);
}

static void read_times(cl_event event) {
  for (cl_profiling_info which = CL_PROFILING_COMMAND_QUEUED; which <= CL_PROFILING_COMMAND_END; which++) {
    cl_ulong time;
    CHECK(clGetEventProfilingInfo(event, which, sizeof time, &time, NULL));
  }
}

static void run_batch(bool own_events) {
  cl_event events[BATCH];
  for (int i = 0; i < BATCH; i++) launch(GROUP_SIZE, NULL, own_events ? &events[i] : NULL);
  CHECK(clFinish(queue));
  if (!own_events) return;
  for (int i = 0; i < BATCH; i++) {
    read_times(events[i]);
    clReleaseEvent(events[i]);
  }
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void bench(int kernels, bool own_events) {
  run_batch(own_events);  // to warm up
  const double start = microseconds();
  for (int done = 0; done < kernels; done += BATCH) run_batch(own_events);
  printf("%.3f\n", (microseconds() - start) / kernels);
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  const bool profiles = !strcmp(mode, "profile");
  const bool own_events = profiles || !strcmp(mode, "bench-own");
  set_up(own_events ? CL_QUEUE_PROFILING_ENABLE : 0);

  if (profiles) {
    profile();
  } else if (argc > 2) {
    bench((int)strtol(argv[2], NULL, 10), own_events);
  } else {
    plain();
  }
  return 0;
}
