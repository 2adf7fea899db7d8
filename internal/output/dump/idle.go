package dump

import "github.com/gpuexporter/gpu-exporter/gpulog"

// describeIdle shows each sum at the end of the stretch that it is of.
func describeIdle(b *gpulog.Batch, e *entry, write func(*entry)) {
	for _, idle := range b.Idle {
		e.reset("idle", idle.Reason.String(), idle.Time)
		e.duration = idle.Nanoseconds
		e.track = track{shows: idleOnDevice, device: idle.Device}

		e.add("device", int64(idle.Device))
		e.addUnlessZero("calls", int64(idle.Calls))
		e.addLine(idle.Stack)
		write(e)
	}
}

func describeElapsed(b *gpulog.Batch, e *entry, write func(*entry)) {
	for _, elapsed := range b.Elapsed {
		e.reset("elapsed", "watched for idle time", noTime)
		e.duration = elapsed.Nanoseconds
		e.track = track{shows: elapsedOnDevice, device: elapsed.Device}
		if elapsed.End != noTime { // otherwise it is a recording's sum
			e.time = elapsed.End - elapsed.Nanoseconds
		}

		e.add("device", int64(elapsed.Device))
		if elapsed.LastLaunch != noTime {
			e.add("since_launch_ns", age(elapsed.LastLaunch, elapsed.End))
		}
		write(e)
	}
}
