// A program that is not linked to libgpulog, for the tests of kernel timers.
#include <cuda.h>
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <sys/wait.h>

#include <thread>
#include <vector>

#include "common.cuh"
#include "graphs.cuh"

// Has 1,024 bytes of static shared memory.
extern "C" __global__ void shaped() {
  __shared__ volatile int fixed[256];
  fixed[threadIdx.x] = 1;
}

// Its name makes it count as communication.
extern "C" __global__ void ncclDevKernel_AllReduce() { spin_for(3 * MILLISECOND); }

// Maps device memory by the driver's calls for virtual memory, as an expandable allocator does.
static CUdeviceptr map_device_memory(size_t bytes) {
  CUmemAllocationProp where{};
  where.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  where.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemGenericAllocationHandle handle;
  CHECK(cuMemCreate(&handle, bytes, &where, 0));

  CUdeviceptr range;
  CHECK(cuMemAddressReserve(&range, bytes, 0, 0, 0));
  CHECK(cuMemMap(range, bytes, 0, handle, 0));
  CHECK(cuMemRelease(handle));  // the mapping keeps the memory
  return range;
}

// Launches shaped(), and prints how many of its blocks CUDA says that an SM can hold.
static void launch_shaped() {
  constexpr int dynamic_shared_bytes = 40000;
  const dim3 grid(2, 3, 4);
  const dim3 block(64, 2, 1);
  shaped<<<grid, block, dynamic_shared_bytes>>>();

  int blocks;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, shaped, block.x * block.y, dynamic_shared_bytes));
  printf("%d\n", blocks);
}

// 3 ms of communication, and then two kernels of 10 ms side by side.
static void launch_timed() {
  spin<<<1, 1>>>(MICROSECOND);  // loads the kernel, so that the two below start together
  ncclDevKernel_AllReduce<<<1, 1>>>();
  const cudaStream_t first = new_stream();
  const cudaStream_t second = new_stream();
  CHECK(cudaDeviceSynchronize());

  spin<<<1, 1, 0, first>>>(10 * MILLISECOND);
  spin<<<1, 1, 0, second>>>(10 * MILLISECOND);
  CHECK(cudaDeviceSynchronize());
}

// Each kind of allocation, copy and kernel, with sizes and times that the tests know.
static void basics() {
  char *device = zeros<char>(64 * MIB);
  char *registered = (char *)aligned_alloc(4096, 2 * MIB);
  char *pinned;
  char *pooled;
  CHECK(cudaMallocHost(&pinned, 8 * MIB));
  CHECK(cudaHostRegister(registered, 2 * MIB, cudaHostRegisterMapped));
  CHECK(cudaMallocAsync(&pooled, 16 * MIB, nullptr));

  CHECK(cudaMemcpy(device, pinned, 1000, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(pinned, device, 2000, cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpy(device, device + 4096, 3000, cudaMemcpyDeviceToDevice));

  const CUdeviceptr mapped = map_device_memory(4 * MIB);
  launch_shaped();
  launch_timed();

  CHECK(cudaFreeAsync(pooled, nullptr));
  CHECK(cudaDeviceSynchronize());  // at which the pool gives its memory back
  CHECK(cuMemUnmap(mapped, 4 * MIB));
  CHECK(cudaFree(device));
  CHECK(cudaHostUnregister(registered));
  run_tiny(1);
}

// The inner range's kernel runs after that range has ended, and during the next. The last kernel is in no range, since
// another thread launches it.
static void nvtx() {
  run_tiny(1);
  nvtxRangePushA("outer");
  spin<<<1, 1>>>(20 * MILLISECOND);
  nvtxRangePushA("inner");
  shaped<<<1, 1>>>();
  nvtxRangePop();
  nvtxRangePop();

  nvtxRangePushA("later");
  std::thread([] { run_tiny(1); }).join();
  nvtxRangePop();
}

static void threads() {
  std::vector<std::thread> all;
  for (int i = 0; i < 64; i++) all.emplace_back([] { run_tiny(500, new_stream()); });
  for (auto &thread : all) thread.join();
}

// Calls a function that does not return in a child process, and gives its wait status.
static int in_child(void (*function)()) {
  const pid_t child = fork();
  if (child == 0) function();
  int status;
  EXPECT(waitpid(child, &status, 0) == child);
  return status;
}

// 35 launches, of which a child makes 5.
static void forks() {
  run_tiny(10);
  const int status = in_child([] {
    execl("/proc/self/exe", "timers", "launch", "5", nullptr);
    _exit(1);
  });
  EXPECT(status == 0);
  run_tiny(1);

  for (int i = 0; i < 19; i++) {
    in_child([] { exit(0); });  // its status is ignored, since the runtime's own exit handler may fail in a child
    run_tiny(1);
  }
}

static void resets() {
  for (int i = 0; i < 3; i++) {
    zeros<char>(32 * MIB);
    run_tiny(10);
    CHECK(cudaDeviceReset());
  }
}

static void phases() {
  for (const char *word : {"first", "second", "third"}) {
    run_tiny(100);
    pause_at(word);
  }
}

static void signalled() {
  signal(SIGTERM, [](int) { exit(7); });
  run_tiny(10);
  raise(SIGTERM);
}

static double resident_mib() {
  long total_pages = 0;
  long resident_pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  EXPECT(fscanf(file, "%ld %ld", &total_pages, &resident_pages) == 2);
  fclose(file);
  return (double)resident_pages * getpagesize() / MIB;
}

// Makes the argument's number of launches. After each tenth it prints the microseconds a launch and the resident MiB.
static void many() {
  const cudaStream_t stream = new_stream();
  const int launches_in_tenth = (int)(argument() / 10);
  for (int tenth = 0; tenth < 10; tenth++) {
    const double start = seconds();
    run_tiny(launches_in_tenth, stream);
    const double microseconds = (seconds() - start) * 1e6;
    printf("%.3f %.1f\n", microseconds / launches_in_tenth, resident_mib());
  }
}

int main(int argc, char **argv) {
  const Scenarios scenarios = {
      {"basics", basics},
      {"graphs", graphs},
      {"switches", switches},
      {"nvtx", nvtx},
      {"threads", threads},
      {"forks", forks},
      {"resets", resets},
      {"phases", phases},
      {"signalled", signalled},
      {"many", many},
      {"mixed", mixed},
      {"replays", replays},
      {"launch", [] { run_tiny((int)argument()); }},
  };
  flush_each_line();
  run_scenario(argc, argv, scenarios);
}
