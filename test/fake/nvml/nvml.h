// What the files of the fake libnvidia-ml.so.1 share.
#ifndef FAKE_NVML_H
#define FAKE_NVML_H

#include "../api/nvml.h"
#include "../machine/machine.h"

enum { LONGEST_SETTING = 64, UNSET = -1 };

// A GPU, or a MIG instance of one.
struct nvmlDevice_st {
  int index;                  // among the GPUs, or among its parent's instances
  nvmlDevice_t parent;        // null for a GPU
  nvmlEventSet_t xid_events;  // the set that it reports to, or null
};

extern struct nvmlDevice_st devices[MOST_GPUS];

nvmlReturn_t check_call(const char *function);
nvmlReturn_t check_device(nvmlDevice_t device);
// Returns a setting for one GPU or instance, such as gpu1.lost or gpu1.mig0.slices.
int64_t device_setting(nvmlDevice_t device, const char *name, int64_t fallback);
void set_device_setting(nvmlDevice_t device, const char *name, int64_t value);
// Gives a setting as a reading, which is not supported while the setting is unset.
nvmlReturn_t read_setting(nvmlDevice_t device, const char *name, unsigned *value);

// mig.c
void name_instance(nvmlDevice_t instance, char name[LONGEST_SETTING]);

// Every function of NVML starts with one of these. They hold the lock until the function returns.
#define ENTER()        \
  LOCK_UNTIL_RETURN(); \
  TRY(check_call(__func__))
#define ENTER_DEVICE(device) \
  ENTER();                   \
  TRY(check_device(device))

#endif
