// Which kinds of record are on, and the attributes.
#include "cupti.h"

enum { KINDS = 64, PER_THREAD_UNSET = -1, DEFAULT_DEVICE_BUFFER_BYTES = 3200000 };

int graph_launches_under_way;

static uint64_t kinds_on;
static int per_thread = PER_THREAD_UNSET;
static size_t device_buffer_bytes = DEFAULT_DEVICE_BUFFER_BYTES;

// The contexts that have settings of their own, which come before the global ones.
static struct context *configured[64];
static size_t configured_count;

// CUPTI accepts a kind that it does not know, which has no bit here.
static uint64_t bit(unsigned kind) { return kind < KINDS ? 1ULL << kind : 0; }

static uint64_t kinds_in(const struct context *context) {
  return context ? (kinds_on | context->kinds_on) & ~context->kinds_off : kinds_on;
}

bool is_on(unsigned kind, const struct context *context) { return kinds_in(context) & bit(kind); }

static CUptiResult check_kind(unsigned kind, bool on, const struct context *context) {
  if (kind == 0 || kind == fake_setting("cupti.refused_kind", 0)) return CUPTI_ERROR_INVALID_KIND;
  const uint64_t both_kernel_kinds = bit(CUPTI_ACTIVITY_KIND_KERNEL) | bit(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  const bool adds_a_kernel_kind = on && (bit(kind) & both_kernel_kinds);
  const bool has_the_other = kinds_in(context) & both_kernel_kinds & ~bit(kind);
  if (adds_a_kernel_kind && has_the_other) return CUPTI_ERROR_NOT_COMPATIBLE;

  const bool changes = is_on(kind, context) != on;
  if (changes && graph_launches_under_way) fake_crash("a kind of record was switched during the launch of a graph");
  return CUPTI_SUCCESS;
}

static void set_bit(uint64_t *bits, unsigned kind, bool on) { *bits = on ? *bits | bit(kind) : *bits & ~bit(kind); }

static CUptiResult set_kind(unsigned kind, bool on) {
  TRY(check_kind(kind, on, NULL));
  set_bit(&kinds_on, kind, on);
  return CUPTI_SUCCESS;
}

static CUptiResult set_kind_in_context(CUcontext handle, unsigned kind, bool on) {
  struct context *context = fake_context(handle);
  if (!context) return CUPTI_ERROR_INVALID_CONTEXT;
  TRY(check_kind(kind, on, context));

  const bool is_first_setting = !context->kinds_on && !context->kinds_off;
  if (is_first_setting) {
    if (configured_count == COUNT(configured)) fake_crash("too many contexts have settings of their own");
    configured[configured_count++] = context;
  }
  set_bit(&context->kinds_on, kind, on);
  set_bit(&context->kinds_off, kind, !on);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(unsigned kind) {
  ENTER();
  return set_kind(kind, true);
}

// The fake has none of the kinds for which this also records what exists already.
CUptiResult cuptiActivityEnableAndDump(unsigned kind) {
  ENTER();
  return set_kind(kind, true);
}

CUptiResult cuptiActivityDisable(unsigned kind) {
  ENTER();
  return set_kind(kind, false);
}

CUptiResult cuptiActivityEnableContext(CUcontext handle, unsigned kind) {
  ENTER();
  return set_kind_in_context(handle, kind, true);
}

CUptiResult cuptiActivityDisableContext(CUcontext handle, unsigned kind) {
  ENTER();
  return set_kind_in_context(handle, kind, false);
}

bool buffers_are_per_thread(void) {
  return per_thread == PER_THREAD_UNSET ? version() > VERSION_12_9_UPDATE : per_thread;
}

static CUptiResult check_attribute(unsigned attribute, const size_t *size, const void *value) {
  const bool is_per_thread = attribute == CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER;
  const bool known = is_per_thread || attribute == CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE;
  if (!known || !size || !value) return CUPTI_ERROR_INVALID_PARAMETER;
  const size_t needed = is_per_thread ? sizeof(uint8_t) : sizeof(size_t);
  return *size < needed ? CUPTI_ERROR_PARAMETER_SIZE_NOT_SUFFICIENT : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetAttribute(unsigned attribute, size_t *size, void *value) {
  ENTER();
  TRY(check_attribute(attribute, size, value));
  if (attribute == CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE) {
    *(size_t *)value = device_buffer_bytes;
    *size = sizeof(size_t);
  } else {
    *(uint8_t *)value = buffers_are_per_thread();
    *size = sizeof(uint8_t);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(unsigned attribute, size_t *size, void *value) {
  ENTER();
  TRY(check_attribute(attribute, size, value));
  if (attribute == CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE) {
    device_buffer_bytes = *(size_t *)value;
    return CUPTI_SUCCESS;
  }
  const bool wanted = *(uint8_t *)value;
  const bool changes = wanted != buffers_are_per_thread();
  if (changes && kinds_on) fake_crash("the per-thread buffer attribute was changed while kinds of record were on");
  per_thread = wanted;
  return CUPTI_SUCCESS;
}

void reset_kinds(void) {
  for (size_t i = 0; i < configured_count; i++) {
    configured[i]->kinds_on = 0;
    configured[i]->kinds_off = 0;
  }
  configured_count = 0;
  kinds_on = 0;
  per_thread = PER_THREAD_UNSET;
}
