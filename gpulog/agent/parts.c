// The one table of the library's parts. It is the only file that knows them all.
#include "core/core.h"
#include "cuda/cuda.h"
#include "cupti/cupti.h"
#include "launch/launch.h"
#include "meter/meter.h"
#include "nccl/nccl.h"
#include "opencl/opencl.h"

static const struct gl_part parts[] = {
    {.tick = gl_nccl_tick, .finish = gl_nccl_finish},
    {.tick = gl_device_log_tick, .level_changed = gl_device_log_level_changed},
    {.tick = gl_launch_tick, .finish = gl_launch_finish},
    {.tick = gl_rhythm_tick, .finish = gl_rhythm_report},
    {.tick = gl_cupti_tick, .finish = gl_cupti_finish, .timers_changed = gl_cupti_timers_changed},
    {.tick = gl_collector_tick, .finish = gl_collector_finish},
    {.tick = gl_powercap_tick},
    {.tick = gl_opencl_tick, .finish = gl_opencl_finish_commands},
    {.finish = gl_opencl_finish_profiles},
};

__attribute__((constructor)) static void loaded(void) {
  gl_core_load(parts, COUNT(parts));
  gl_nccl_offer();
}
