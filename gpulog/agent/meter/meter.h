// Meters of time and energy. Their interface is gpulog/host.h.
#ifndef GPULOG_METER_H
#define GPULOG_METER_H

#include "core/core.h"

int64_t gl_collector_tick(void);
void gl_collector_finish(void);
int64_t gl_powercap_tick(void);

#endif
