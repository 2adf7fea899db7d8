// NVML's numbered fields.
#include <limits.h>

#include "nvml.h"

enum { LINK_DOWN, LINK_ACTIVE, LINK_ASLEEP };
enum { ALL_LINKS_IN_ECHO = 99 };

static const struct {
  unsigned id;
  const char *setting;
} named_fields[] = {
    {NVML_FI_DEV_NVLINK_LINK_COUNT, "links"},       {NVML_FI_DEV_REMAPPED_COR, "rows_corrected"},
    {NVML_FI_DEV_REMAPPED_UNC, "rows_uncorrected"}, {NVML_FI_DEV_REMAPPED_PENDING, "remap_pending"},
    {NVML_FI_DEV_REMAPPED_FAILURE, "remap_failed"}, {NVML_FI_DEV_GET_GPU_RECOVERY_ACTION, "recovery_action"},
};

// The first links are those that are down, and the next those that sleep.
static int64_t link_state(nvmlDevice_t device, unsigned link) {
  const int64_t down = device_setting(device, "links_down", 0);
  if (link >= device_setting(device, "links", 0)) return UNSET;
  if (link < down) return LINK_DOWN;
  if (link < down + device_setting(device, "links_asleep", 0)) return LINK_ASLEEP;
  return LINK_ACTIVE;
}

static int64_t field_value(nvmlDevice_t device, unsigned id, unsigned scope) {
  if (id == NVML_FI_DEV_NVLINK_GET_STATE) return link_state(device, scope);

  int64_t value = UNSET;
  if (device_setting(device, "echo", 0)) value = 100LL * id + (scope == UINT_MAX ? ALL_LINKS_IN_ECHO : scope);
  for (size_t i = 0; i < COUNT(named_fields); i++) {
    if (named_fields[i].id == id) value = device_setting(device, named_fields[i].setting, value);
  }
  char numbered[LONGEST_SETTING];
  snprintf(numbered, sizeof numbered, "field%u", id);
  return device_setting(device, numbered, value);
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *fields) {
  ENTER_DEVICE(device);
  for (nvmlFieldValue_t *field = fields; field < fields + count; field++) {
    if (fake_setting("nvml.trace", 0)) fprintf(stderr, "asked for field %u\n", field->fieldId);
    const int64_t value = field_value(device, field->fieldId, field->scopeId);
    field->nvmlReturn = value == UNSET ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
    field->valueType = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG;
    field->value = (unsigned long long)value;
  }
  return NVML_SUCCESS;
}
