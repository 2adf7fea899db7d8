// Memory from pools, which grow in steps of 32 MiB.
#include "../../api/memory.h"
#include "../program.h"

// It keeps all that is freed.
static CUmemoryPool create_pool(unsigned location) {
  const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {.type = location}};
  CUmemoryPool pool;
  CHECK(cuMemPoolCreate(&pool, &properties));
  CHECK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX}));
  return pool;
}

static void use_briefly(const struct gpu *gpu, CUmemoryPool pool, size_t bytes) {
  CUdeviceptr memory;
  CHECK(cuMemAllocFromPoolAsync(&memory, bytes, pool, gpu->stream));
  CHECK(cuMemFreeAsync(memory, gpu->stream));
  synchronize(gpu);
}

SCENARIO(pools) {
  const struct gpu gpu = open_gpu(0);
  CUdeviceptr memory;
  CHECK(cuMemAllocAsync(&memory, 40 * MIB, gpu.stream));
  wait_for_test("in the default pool");

  CHECK(cuMemFree_v2(memory));
  CUmemoryPool on_device = create_pool(CU_MEM_LOCATION_TYPE_DEVICE);
  CUmemoryPool on_host = create_pool(CU_MEM_LOCATION_TYPE_HOST_NUMA);
  use_briefly(&gpu, on_device, 100 * MIB);
  use_briefly(&gpu, on_host, 20 * MIB);
  wait_for_test("kept after use");

  CHECK(cuMemPoolTrimTo(on_device, 32 * MIB));
  wait_for_test("trimmed");

  CHECK(cuMemPoolDestroy(on_device));
  CHECK(cuMemPoolDestroy(on_host));
  wait_for_test("destroyed");
}

// The capture stays open until the library has asked about the pools, which must not end it.
SCENARIO(graph_memory) {
  const struct gpu gpu = open_gpu(0);
  CUdeviceptr memory;
  CHECK(cuMemAllocAsync(&memory, MIB, gpu.stream));
  CHECK(cuStreamBeginCapture_v2(gpu.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  wait_for_test("capturing");

  CHECK(cuMemAllocAsync(&memory, 64 * MIB, gpu.stream));
  launch_empty(&gpu, 1);
  CHECK(cuMemFreeAsync(memory, gpu.stream));
  CUgraph graph;
  CUgraphExec executable;
  CHECK(cuStreamEndCapture(gpu.stream, &graph));
  CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
  run_graph(&gpu, executable, 3);
  wait_for_test("launched");

  CHECK(cuGraphExecDestroy(executable));
  CHECK(cuGraphDestroy(graph));
  CHECK(cuDeviceGraphMemTrim(0));
  wait_for_test("trimmed");
}

// The default pool holds 128 MiB for a moment, beside 16 MiB. It has given them back before 64 more are allocated.
SCENARIO(passing_pool) {
  const struct gpu gpu = open_gpu(0);
  CUdeviceptr memory;
  CUmemoryPool pool;
  CHECK(cuMemAlloc_v2(&memory, 16 * MIB));
  CHECK(cuDeviceGetDefaultMemPool(&pool, 0));
  use_briefly(&gpu, pool, 128 * MIB);
  CHECK(cuMemAlloc_v2(&memory, 64 * MIB));
}

// There are more of them than the library follows at one time.
SCENARIO(short_lived_pools) {
  const struct gpu gpu = open_gpu(0);
  for (int i = 1; i <= 300; i++) {
    CUmemoryPool pool = create_pool(CU_MEM_LOCATION_TYPE_DEVICE);
    use_briefly(&gpu, pool, i == 300 ? 64 * MIB : MIB);
    CHECK(cuMemPoolDestroy(pool));
  }
}

SCENARIO(pool_for_every_tensor) {
  const struct gpu gpu = open_gpu(0);
  for (int i = 0; i < 20000; i++) {
    CUdeviceptr memory;
    CHECK(cuMemAllocAsync(&memory, 4096, gpu.stream));
    CHECK(cuMemFreeAsync(memory, gpu.stream));
  }
}
