package quda

import (
	"math"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// readTunedRow reads a row of a tune cache, which has the best time that tuning found for one call of a kernel.
func (f *file) readTunedRow(row []string) error {
	key, err := f.columns.key(row)
	if err != nil {
		return err
	}
	seconds, isTimed, err := f.tunedSeconds(row)
	if err != nil {
		return err
	}

	w := gpulog.Work{Kind: gpulog.Tuned, Flags: gpulog.Folded, Count: 1, Name: f.names.ID(key.String())}
	if isTimed {
		w.End = nanoseconds(seconds)
	} else {
		w.Flags |= gpulog.Untimed
	}
	f.add(w)
	return nil
}

func (f *file) tunedSeconds(row []string) (seconds float64, isTimed bool, err error) {
	// Before QUDA 0.9 the cache kept no times.
	if !f.columns.has("time") {
		return 0, false, nil
	}
	// A kernel that was never timed has FLT_MAX.
	seconds, err = f.columns.number(row, "time", math.MaxFloat64)
	return seconds, seconds <= maxSeconds, err
}
