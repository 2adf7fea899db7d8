package hang

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Host is what a process has lately done on the host. It tells a rank that saves a checkpoint or compiles from one that
// is blocked.
type Host uint8

// What a host does.
const (
	HostUnknown   Host = iota // it has not been watched for long enough, or is stopped, or the driver blocks the library
	HostIdle                  // none of the rest
	HostComputing             // it uses half of a core or more, as when it compiles, or polls
	HostWriting               // it writes 1 MB a second or more
	HostWaiting               // a thread waits for a device that has work, which may use a core too
)

func (h Host) String() string {
	return [...]string{"unknown", "idle", "computing", "writing", "waiting"}[h]
}

const (
	hostWindow            = 4 * time.Second
	staleAfter            = 2 * time.Second
	leastCores            = 0.5
	leastWrittenPerSecond = 1e6
)

// hostWatch measures over the last one to two windows.
type hostWatch struct {
	older, newer gpulog.Progress
}

func (w *hostWatch) add(p gpulog.Progress) Host {
	if w.newer.Measured == 0 || time.Duration(p.Measured-w.newer.Measured) >= hostWindow {
		w.older = w.newer
		w.newer = p
	}
	if p.Waiting > 0 && p.Oldest != 0 {
		return HostWaiting
	}
	if w.older.Measured == 0 || time.Duration(p.Time-p.Measured) > staleAfter {
		return HostUnknown
	}

	elapsed := time.Duration(p.Measured - w.older.Measured).Seconds()
	switch {
	case float64(p.Written)-float64(w.older.Written) >= leastWrittenPerSecond*elapsed:
		return HostWriting
	case time.Duration(p.CPU-w.older.CPU).Seconds() >= leastCores*elapsed:
		return HostComputing
	default:
		return HostIdle
	}
}
