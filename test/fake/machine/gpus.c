// The GPUs, as both the driver and NVML name them.
#include "machine.h"

int fake_gpu_count(void) {
  const int64_t count = fake_setting("gpus", 1);
  if (count > MOST_GPUS) fake_crash("the script has too many GPUs");
  return (int)count;
}

void fake_gpu_uuid(int index, uint8_t uuid[UUID_BYTES]) {
  static const uint8_t first[UUID_BYTES] = {0xfa, 0xce, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 0};
  memcpy(uuid, first, UUID_BYTES);
  uuid[UUID_BYTES - 1] = (uint8_t)index;
}

void fake_gpu_uuid_text(int index, char text[UUID_TEXT_BYTES]) {
  snprintf(text, UUID_TEXT_BYTES, "GPU-face0102-0304-0506-0708-090a0b0c0d%02x", index);
}
