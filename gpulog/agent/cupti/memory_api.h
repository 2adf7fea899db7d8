// The driver's calls that concern memory, as CUPTI's callbacks show them. test/agent/abi.cpp checks these too.
#ifndef GPULOG_CUPTI_MEMORY_API_H
#define GPULOG_CUPTI_MEMORY_API_H

#include <stddef.h>
#include <stdint.h>

enum memory_function {
  CALL_MEM_FREE_HOST = 38,
  CALL_HOST_ALLOC = 39,
  CALL_MEM_ALLOC = 243,
  CALL_MEM_ALLOC_PITCH = 244,
  CALL_MEM_FREE = 245,
  CALL_ARRAY_CREATE = 272,
  CALL_ARRAY_CREATE_3D = 274,
  CALL_MEM_ALLOC_HOST = 294,
  CALL_HOST_UNREGISTER = 302,
  CALL_MIPMAP_CREATE = 347,
  CALL_MEM_ALLOC_MANAGED = 371,
  CALL_HOST_REGISTER = 379,
  CALL_MEM_CREATE = 549,
  CALL_MEM_RELEASE = 550,
  CALL_MEM_MAP = 551,
  CALL_MEM_UNMAP = 552,
  CALL_MEM_RETAIN = 565,
  CALL_MEM_ALLOC_ASYNC = 598,
  CALL_MEM_ALLOC_ASYNC_PTSZ = 599,
  CALL_MEM_FREE_ASYNC = 600,
  CALL_MEM_FREE_ASYNC_PTSZ = 601,
  CALL_POOL_CREATE = 607,
  CALL_POOL_DESTROY = 608,
  CALL_POOL_ALLOC = 611,
  CALL_POOL_ALLOC_PTSZ = 612,
  CALL_ADD_ALLOC_NODE = 638,
  CALL_ADD_NODE = 712,
  CALL_ADD_NODE_V2 = 723,
  CALL_POOL_GET_DEFAULT = 801,
  CALL_POOL_GET = 802,
};

enum { POOL_RESERVED = 5, POOL_MOST_RESERVED = 6 };      // attributes of a pool
enum { GRAPHS_RESERVED = 2, GRAPHS_MOST_RESERVED = 3 };  // and of a device's memory for graphs

enum { LOCATION_DEVICE = 1, ALLOCATION_MANAGED = 2 };

struct memory_location {
  uint32_t type;
  uint32_t device;
};

// The properties of a pool begin in the same way.
struct allocation_properties {
  uint32_t type;
  uint32_t unused;
  struct memory_location location;
};

// Only cuMemHostAlloc's flags are read.
struct alloc_parameters {
  const uint64_t *address;
  size_t bytes;
  unsigned flags;
};

struct alloc_pitch_parameters {
  const uint64_t *address;
  const size_t *pitch;
  size_t width;
  size_t rows;
};

struct host_register_parameters {
  uint64_t address;
  size_t bytes;
  unsigned flags;
};

// Those of each call that frees, unregisters, releases or destroys.
struct free_parameters {
  uint64_t freed;  // an address or a handle
};

// Those of cuMemRetainAllocationHandle begin with the handle too.
struct mem_create_parameters {
  const uint64_t *handle;
  size_t bytes;
  const struct allocation_properties *properties;
};

// Those of cuMemUnmap are the first two.
struct mem_map_parameters {
  uint64_t address;
  size_t bytes;
  size_t offset;
  uint64_t handle;
};

struct pool_create_parameters {
  void *const *pool;
  const struct allocation_properties *properties;
};

struct pool_get_parameters {
  void *const *pool;
  const struct memory_location *location;
  uint32_t type;
};

#endif
