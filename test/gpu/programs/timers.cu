// A program that knows nothing of libgpulog.
#include <cuda.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <sys/wait.h>

#include <thread>
#include <vector>

#include "common.cuh"

extern "C" __global__ void shaped() {
  __shared__ volatile int fixed[256];
  fixed[threadIdx.x] = 1;
}

extern "C" __global__ void ncclDevKernel_AllReduce() { spin_for(3000000); }

static void launch(int n, cudaStream_t s = nullptr) {
  for (int i = 0; i < n; i++) tiny<<<1, 1, 0, s>>>();
  CHECK(cudaStreamSynchronize(s));
}

static void basics() {
  char *device = zeros<char>(64 << 20), *pinned, *registered = (char *)aligned_alloc(4096, 2 << 20), *pooled;
  CHECK(cudaMallocHost(&pinned, 8 << 20));
  CHECK(cudaHostRegister(registered, 2 << 20, cudaHostRegisterMapped));
  CHECK(cudaMallocAsync(&pooled, 16 << 20, nullptr));
  CHECK(cudaMemcpy(device, pinned, 1000, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(pinned, device, 2000, cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpy(device, device + 4096, 3000, cudaMemcpyDeviceToDevice));
  CUmemAllocationProp where{};  // as an expandable allocator does
  where.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  where.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemGenericAllocationHandle handle;
  CUdeviceptr range;
  CHECK(cuMemCreate(&handle, 4 << 20, &where, 0));
  CHECK(cuMemAddressReserve(&range, 4 << 20, 0, 0, 0));
  CHECK(cuMemMap(range, 4 << 20, 0, handle, 0));
  shaped<<<dim3(2, 3, 4), dim3(64, 2, 1), 40000>>>();
  int blocks;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, shaped, 128, 40000));
  printf("%d\n", blocks);
  spin<<<1, 1>>>(1000);
  ncclDevKernel_AllReduce<<<1, 1>>>();
  const cudaStream_t a = new_stream(), b = new_stream();
  CHECK(cudaDeviceSynchronize());
  spin<<<1, 1, 0, a>>>(10000000);
  spin<<<1, 1, 0, b>>>(10000000);
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaFreeAsync(pooled, nullptr));
  CHECK(cuMemUnmap(range, 4 << 20));
  CHECK(cudaFree(device));
  CHECK(cudaHostUnregister(registered));
  launch(1);
}

static void graphs() {
  const cudaStream_t s = new_stream();
  const cudaGraphExec_t both[] = {
      capture(s, [&] { spin<<<1, 1, 0, s>>>(100000), tiny<<<1, 1, 0, s>>>(); }),
      capture(s, [&] { tiny<<<1, 1, 0, s>>>(), tiny<<<1, 1, 0, s>>>(), tiny<<<1, 1, 0, s>>>(); })};
  int n = 0;
  for (const double end = seconds() + argument(0); seconds() < end; n++) {
    for (const auto g : both) CHECK(cudaGraphLaunch(g, s));
    if (n % 8 == 0) CHECK(cudaStreamSynchronize(s));
  }
  CHECK(cudaStreamSynchronize(s));
  printf("%d\n", n);
}

// Replays of a graph between plain launches, on one stream, for long enough that CUPTI uses its buffers again.
static void mixed() {
  const cudaStream_t s = new_stream();
  const cudaGraphExec_t g = capture(s, [&] {
    for (int i = 0; i < 100; i++) tiny<<<1, 1, 0, s>>>();
  });
  for (const double end = seconds() + argument(0); seconds() < end; launch(30, s)) {
    for (int i = 0; i < 3; i++) {
      tiny<<<1, 1, 0, s>>>();
      CHECK(cudaGraphLaunch(g, s));
    }
  }
}

// Threads make, update, launch and destroy graphs while what CUPTI records changes as fast as it can.
static void switches() {
  launch(1);
  const auto pause = (void (*)(int))dlsym(dlopen("libgpulog.so", RTLD_LAZY | RTLD_NOLOAD), "gpulog_pause");
  int *word = zeros<int>(1);
  const double end = seconds() + argument(0);
  std::vector<std::thread> threads;
  for (int t = 0; t < 3; t++) {
    threads.emplace_back([end, word] {
      auto mode = cudaStreamCaptureModeRelaxed;
      CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
      const cudaStream_t s = new_stream();
      const std::function<void()> kinds[] = {[&] { tiny<<<1, 1, 0, s>>>(), tiny<<<1, 1, 0, s>>>(); }, [] {},
                                             [&] { cudaMemsetAsync(word, 0, 4, s); },
                                             [&] {
                                               cudaLaunchHostFunc(
                                                   s, [](void *) {}, nullptr),
                                                   tiny<<<1, 1, 0, s>>>();
                                             }};
      for (int round = 0; seconds() < end; round++) {
        const cudaGraphExec_t g = capture(s, kinds[round % 4]);
        if (cudaGraph_t again; round % 8 == 0) {
          CHECK(cudaStreamBeginCapture(s, cudaStreamCaptureModeRelaxed));
          kinds[0]();
          CHECK(cudaStreamEndCapture(s, &again));
          cudaGraphExecUpdateResultInfo info;
          CHECK(cudaGraphExecUpdate(g, again, &info));
        }
        for (int i = 0; i < 50; i++) CHECK(cudaGraphLaunch(g, s));
        launch(50, s);
        CHECK(cudaGraphExecDestroy(g));
      }
    });
  }
  for (int i = 0; seconds() < end; i++) pause(i % 2 && argument(1)), usleep(1000);
  for (auto &thread : threads) thread.join();
}

// The inner kernel runs after its range has ended, and during the next.
static void nvtx() {
  launch(1);
  nvtxRangePushA("outer");
  spin<<<1, 1>>>(20000000);
  nvtxRangePushA("inner");
  shaped<<<1, 1>>>();
  nvtxRangePop();
  nvtxRangePop();
  nvtxRangePushA("later");
  std::thread([] { launch(1); }).join();
  nvtxRangePop();
}

static void threads() {
  std::vector<std::thread> all;
  for (int i = 0; i < 64; i++) all.emplace_back([] { launch(500, new_stream()); });
  for (auto &t : all) t.join();
}

static void forks() {
  launch(10);
  for (int i = 0; i < 20; i++) {
    const pid_t child = fork();
    if (!child && i) exit(0);
    if (!child) execl("/proc/self/exe", "timers", "launch", "5", nullptr);
    int status;
    EXPECT(waitpid(child, &status, 0) == child &&
           (status == 0 || i));  // the runtime's own exit handler may fail in a child
    launch(1);
  }
}

static void resets() {
  for (int i = 0; i < 3; i++) {
    zeros<char>(32 << 20);
    launch(10);
    CHECK(cudaDeviceReset());
  }
}

static void phases() {
  for (const char *word : {"first", "second", "third"}) {
    launch(100);
    pause_at(word);
  }
}

static void signalled() {
  signal(SIGTERM, [](int) { exit(7); });
  launch(10);
  raise(SIGTERM);
}

static double resident() {
  long size = 0, pages = 0;
  FILE *f = fopen("/proc/self/statm", "r");
  EXPECT(fscanf(f, "%ld %ld", &size, &pages) == 2);
  fclose(f);
  return pages * 4096.0 / (1 << 20);
}

// Prints the MiB in use on the device, for each tenth of the launches of a graph of 500 kernels.
static void replays() {
  const cudaStream_t s = new_stream();
  const cudaGraphExec_t g = capture(s, [&] {
    for (int i = 0; i < 500; i++) tiny<<<1, 1, 0, s>>>();
  });
  for (int tenth = 0; tenth < 10; tenth++) {
    for (int i = 0; i < argument(0) / 10; i++) {
      CHECK(cudaGraphLaunch(g, s));
      if (i % 4 == 0) CHECK(cudaStreamSynchronize(s));
    }
    size_t free, total;
    CHECK(cudaMemGetInfo(&free, &total));
    printf("%zu\n", (total - free) >> 20);
  }
  CHECK(cudaStreamSynchronize(s));
}

// Prints the microseconds a launch and the resident MiB, for each tenth of the launches.
static void many() {
  const cudaStream_t s = new_stream();
  const int tenth = (int)(argument(0) / 10);
  for (int i = 0; i < 10; i++) {
    const double start = seconds();
    launch(tenth, s);
    printf("%.3f %.1f\n", (seconds() - start) * 1e6 / tenth, resident());
  }
}

int main(int argc, char **argv) {
  return run(argc, argv,
             {{"basics", basics},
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
              {"launch", [] { launch((int)argument(0)); }}});
}
