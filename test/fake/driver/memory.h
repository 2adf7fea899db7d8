// What the fake driver's files on memory share.
#ifndef FAKE_DRIVER_MEMORY_H
#define FAKE_DRIVER_MEMORY_H

#include "../api/memory.h"
#include "driver.h"

static inline size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

static inline unsigned memory_kind_at(CUmemLocation location) {
  const bool on_device = location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  return on_device ? CUPTI_ACTIVITY_MEMORY_KIND_DEVICE : CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
}

// memory.c
CUdeviceptr allocate_pooled(const struct call *call, size_t bytes, unsigned kind);

// pools.c
void return_to_pool(CUdeviceptr address, size_t bytes);

#endif
