// An OpenCL program. Its argument chooses what it does.
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <gpulog.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call)                                   \
  do {                                                \
    const int error_ = (call);                        \
    if (error_) {                                     \
      fprintf(stderr, "%s gave %d\n", #call, error_); \
      exit(1);                                        \
    }                                                 \
  } while (0)

// No events to wait for, and none wanted.
#define NO_EVENTS 0, NULL, NULL

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static char host[4096];

static void set_up(void) {
  cl_platform_id platform;
  cl_device_id device;
  CHECK(clGetPlatformIDs(1, &platform, NULL));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, 0, 0};
  queue = clCreateCommandQueueWithProperties(context, device, properties, NULL);
  const char *text = "kernel void nothing(void) {}";
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
  CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  kernel = clCreateKernel(program, "nothing", NULL);
}

static void launch(int count) {
  const size_t one = 1;
  for (int i = 0; i < count; i++) CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, NO_EVENTS));
}

// Holds up the queue until the event is completed.
static cl_event block_queue(void) {
  cl_event gate = clCreateUserEvent(context, NULL);
  CHECK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
  return gate;
}

static void pause_and_resume(void) {
  launch(1);
  gpulog_pause(1);
  launch(10);
  gpulog_pause(0);
  launch(100);
  cl_command_queue_properties properties;
  CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
  printf("%d\n", (properties & CL_QUEUE_PROFILING_ENABLE) != 0);
}

static cl_mem new_image(void) {
  const cl_image_format four_bytes = {CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 16};
  return clCreateImage(context, CL_MEM_READ_WRITE, &four_bytes, &shape, NULL, NULL);
}

static void every_command(void) {
  const size_t origin[3] = {0, 0, 0};
  const size_t region[3] = {8, 6, 1};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof host, NULL, NULL);
  cl_mem other_buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof host, NULL, NULL);
  CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 100, host, NO_EVENTS));
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 200, host, NO_EVENTS));
  CHECK(clEnqueueCopyBuffer(queue, buffer, other_buffer, 0, 0, 300, NO_EVENTS));
  CHECK(clEnqueueFillBuffer(queue, buffer, host, 4, 0, 400, NO_EVENTS));
  CHECK(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, origin, origin, region, 0, 0, 0, 0, host, NO_EVENTS));
  CHECK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, origin, region, 0, 0, 0, 0, host, NO_EVENTS));
  CHECK(clEnqueueCopyBufferRect(queue, buffer, other_buffer, origin, origin, region, 0, 0, 0, 0, NO_EVENTS));

  cl_mem image = new_image();
  CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, host, NO_EVENTS));
  CHECK(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, host, NO_EVENTS));
  CHECK(clEnqueueCopyImage(queue, image, new_image(), origin, origin, region, NO_EVENTS));
  CHECK(clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, 0, NO_EVENTS));
  CHECK(clEnqueueCopyBufferToImage(queue, buffer, image, 0, origin, region, NO_EVENTS));

  void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 64, NO_EVENTS, NULL);
  CHECK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
  void *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof host, 0);
  CHECK(clEnqueueSVMMemFill(queue, shared, host, 4, 500, NO_EVENTS));
  CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, host, shared, 600, NO_EVENTS));
  CHECK(clEnqueueTask(queue, kernel, NO_EVENTS));

  // A call that fails is no command.
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 2 * sizeof host, host, NO_EVENTS) != CL_INVALID_VALUE);
}

// The program ends with its kernels, and a profile of them, still waiting.
static void blocked(void) {
  block_queue();
  launch(300);
  cl_event marker;
  CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
  gpulog_meter *meter;
  CHECK(gpulog_meter_create(&meter, "never", 0));
  CHECK(gpulog_meter_opencl(meter, marker, marker, -1));
  exit(0);
}

// More kernels end at once than a small ring holds.
static void burst(void) {
  cl_event gate = block_queue();
  launch(3000);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
}

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  set_up();
  if (!strcmp(argv[1], "pause")) pause_and_resume();
  if (!strcmp(argv[1], "commands")) every_command();
  if (!strcmp(argv[1], "blocked")) blocked();
  if (!strcmp(argv[1], "burst")) burst();
  CHECK(clFinish(queue));
  return 0;
}
