// An OpenCL program: "plain" knows nothing of libgpulog, "profile" takes explicit profiles, and
// "bench N" and "bench-own N" time N tiny kernels, the second reading each one's event itself.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <gpulog.h>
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

enum { N = 4096 };
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

static void launch(size_t global, cl_event *after, cl_event *event) {
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &(size_t){64}, after != NULL, after, event));
}

// Step 1 waits for a gate, so it completes after step 2 has been asked for.
static void profile(void) {
  gpulog_meter *meter;
  cl_event gate = clCreateUserEvent(context, NULL), first[2], last[2];
  CHECK(gpulog_meter_create(&meter, "sweep", 0));
  for (int step = 0; step < 2; step++) {
    launch(N, step ? NULL : &gate, &first[step]);
    launch(N, NULL, &last[step]);
    CHECK(gpulog_meter_opencl(meter, first[step], last[step], step + 1));
    clReleaseEvent(first[step]);
  }
  nanosleep(&(struct timespec){0, 50000000}, NULL);
  clSetUserEventStatus(gate, CL_COMPLETE);
  CHECK(clFinish(queue));
  double seconds;
  CHECK(gpulog_meter_read(meter, GPULOG_DEVICE_TIME, &seconds));
  printf("%.9f\n", seconds);
  gpulog_meter_destroy(meter);
}

static void bench(int n, int own) {
  cl_event events[256];
  struct timespec start, end;
  for (int done = -256; done < n; done += 256) {
    if (!done) clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < 256; i++) launch(64, NULL, own ? &events[i] : NULL);
    CHECK(clFinish(queue));
    for (int i = 0; own && i < 256; i++) {
      for (unsigned t = CL_PROFILING_COMMAND_QUEUED; t <= CL_PROFILING_COMMAND_END; t++) {
        CHECK(clGetEventProfilingInfo(events[i], t, 8, &(cl_ulong){0}, NULL));
      }
      clReleaseEvent(events[i]);
    }
  }
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("%.3f\n", ((double)(end.tv_sec - start.tv_sec) * 1e6 + (double)(end.tv_nsec - start.tv_nsec) / 1e3) / n);
}

int main(int argc, char **argv) {
  static float values[N];
  const char *source = "kernel void advance(global float *x) { x[get_global_id(0)] += 1; }",
             *mode = argc > 1 ? argv[1] : "";
  const int own = !strcmp(mode, "profile") || !strcmp(mode, "bench-own");
  cl_platform_id platform;
  cl_device_id device;
  CHECK(clGetPlatformIDs(1, &platform, NULL));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, own ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  kernel = clCreateKernel(program, "advance", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), (void *)&buffer));
  CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof values, values, 0, NULL, NULL));
  if (!strcmp(mode, "profile")) {
    profile();
  } else if (argc > 2) {
    bench((int)strtol(argv[2], NULL, 10), own);
  } else {
    for (int i = 0; i < 25; i++) launch(N, NULL, NULL);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1024, values, 0, NULL, NULL));
    printf("%g\n", values[7]);
  }
  return 0;
}
