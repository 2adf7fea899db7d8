// What a copy can read and write: pointers and arrays.
#include "../api/memory.h"
#include "driver.h"

struct CUarray_st {
  CUDA_ARRAY3D_DESCRIPTOR descriptor;
  CUdeviceptr address;
  size_t pitch, rows;
  CUarray next;
};

static CUarray arrays;  // all that there have been

CUresult cuArray3DCreate_v2(CUarray *handle, const CUDA_ARRAY3D_DESCRIPTOR *descriptor) {
  BEGIN(cuArray3DCreate_v2, CONTEXT);
  const size_t channel_bytes = descriptor->Format == CU_AD_FORMAT_FLOAT ? sizeof(float) : 1;
  CUarray array = fake_zeroed(sizeof *array);
  array->descriptor = *descriptor;
  array->pitch = descriptor->Width * descriptor->NumChannels * channel_bytes;
  array->rows = descriptor->Height ? descriptor->Height : 1;
  array->next = arrays;
  arrays = array;

  const size_t slices = descriptor->Depth ? descriptor->Depth : 1;
  array->address = allocate(&call, array->pitch * array->rows * slices, CUPTI_ACTIVITY_MEMORY_KIND_ARRAY);
  *handle = array;
  return END(CUDA_SUCCESS);
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *descriptor, CUarray array) {
  BEGIN(cuArray3DGetDescriptor_v2, CONTEXT);
  if (!array) return END(CUDA_ERROR_INVALID_HANDLE);
  *descriptor = array->descriptor;
  return END(CUDA_SUCCESS);
}

// Managed memory counts as the device's, and pageable memory has no type.
static unsigned memory_type(const struct allocation *allocation) {
  if (!allocation) return 0;
  return allocation->kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
}

static CUresult get_attribute(const struct allocation *allocation, unsigned attribute, void *value) {
  const struct context *context = allocation ? allocation->context : NULL;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      *(CUcontext *)value = context ? context->handle : NULL;
      return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      *(unsigned *)value = memory_type(allocation);
      return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      *(unsigned *)value = allocation && allocation->kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED;
      return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      *(int *)value = context ? context->device : 0;
      return CUDA_SUCCESS;
    default:
      return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuPointerGetAttributes(unsigned count, unsigned *attributes, void **values, CUdeviceptr address) {
  BEGIN(cuPointerGetAttributes, DRIVER);
  for (unsigned i = 0; i < count; i++) REQUIRE(get_attribute(find_allocation(address, 1), attributes[i], values[i]));
  return END(CUDA_SUCCESS);
}

// Also gives the side's type, which is never CU_MEMORYTYPE_UNIFIED.
static struct place locate(struct side side, unsigned *type) {
  struct place place = {.address = side.device, .pitch = side.pitch, .rows = side.rows};
  if (side.type == CU_MEMORYTYPE_HOST) place.address = (uintptr_t)side.host;
  if (side.type == CU_MEMORYTYPE_ARRAY) {
    place = (struct place){.address = side.array->address, .pitch = side.array->pitch, .rows = side.array->rows};
  }
  place.address += side.x + (side.y + side.z * place.rows) * place.pitch;

  const struct allocation *allocation = find_allocation(place.address, 1);
  *type = side.type;
  if (side.type == CU_MEMORYTYPE_UNIFIED) *type = allocation ? memory_type(allocation) : CU_MEMORYTYPE_HOST;
  place.pageable = *type == CU_MEMORYTYPE_HOST && !allocation;
  return place;
}

static const struct context *owner(struct place place) {
  const struct allocation *allocation = find_allocation(place.address, 1);
  return allocation ? allocation->context : NULL;
}

void place_copy(struct work *plan, struct side to, struct side from) {
  // By the type of the source, and then of the target: host, device, array.
  static const uint8_t directions[3][3] = {
      {CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA},
      {CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, CUPTI_ACTIVITY_MEMCPY_KIND_DTOA},
      {CUPTI_ACTIVITY_MEMCPY_KIND_ATOH, CUPTI_ACTIVITY_MEMCPY_KIND_ATOD, CUPTI_ACTIVITY_MEMCPY_KIND_ATOA},
  };
  unsigned to_type;
  unsigned from_type;
  plan->copy.to = locate(to, &to_type);
  plan->copy.from = locate(from, &from_type);
  plan->copy.direction = directions[from_type - CU_MEMORYTYPE_HOST][to_type - CU_MEMORYTYPE_HOST];
  if (plan->copy.direction != CUPTI_ACTIVITY_MEMCPY_KIND_DTOD) return;

  const struct context *to_context = owner(plan->copy.to);
  const struct context *from_context = owner(plan->copy.from);
  if (!to_context || !from_context || to_context->device == from_context->device) return;
  plan->copy.direction = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
  plan->copy.to_context = to_context;
  plan->copy.from_context = from_context;
}
