package idle

import (
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestAPauseIsHeldBackUntilItIsKnownToBeNoShutdown(t *testing.T) {
	const second = int64(time.Second)
	var delay Delay

	// pause passes the second before a time, and returns the seconds that are due.
	pause := func(end, lastLaunch int64, exit gpulog.Exit) (seconds int64) {
		b := &gpulog.Batch{
			Idle:    []gpulog.Idle{{Time: end * second, Nanoseconds: second, Reason: gpulog.Elsewhere}},
			Elapsed: []gpulog.Elapsed{{End: end * second, LastLaunch: lastLaunch * second, Nanoseconds: second}},
			Status:  gpulog.Status{Exit: exit},
		}
		delay.Exchange(b, end*second)
		for _, record := range b.Idle {
			seconds += record.Nanoseconds / second
		}
		return seconds
	}

	testkit.Equal(t, "at first", pause(101, 100, gpulog.Running), 0)
	testkit.Equal(t, "after a launch", pause(102, 102, gpulog.Running), 2)
	testkit.Equal(t, "in the next pause", pause(103, 102, gpulog.Running), 0)
	testkit.Equal(t, "10 s later", pause(113, 102, gpulog.Running), 1)
	testkit.Equal(t, "flushed", delay.Flush(nil).Elapsed, []gpulog.Elapsed{{End: 113 * second, Nanoseconds: second}})
	testkit.Equal(t, "in the last pause", pause(114, 102, gpulog.Running), 0)
	testkit.Equal(t, "at the end", pause(115, 102, gpulog.Clean), 0)
}
