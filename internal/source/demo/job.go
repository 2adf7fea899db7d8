package demo

import (
	"fmt"
	"strconv"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// headStart is how far into its second lap each job is when the demo starts. That is past its warm-up.
const headStart = 5 * time.Second

// job plays one recording in laps. A lap's batches all move by the same time, so each reads as it was recorded.
// Times are in Unix nanoseconds.
type job struct {
	path     string
	due      []*gpulog.Batch // the rest of this lap, moved to its time
	lapEnd   int64
	hang     *hang // what all further laps repeat, or nil if the job runs again
	counters counters
}

func newJob(path string, now int64) (*job, error) {
	j := &job{path: path, counters: counters{}}
	batches, err := j.read()
	if err != nil {
		return nil, err
	}
	j.lapEnd = now - int64(lengthOf(batches)+headStart)
	j.run(batches)
	return j, nil
}

func (j *job) playUntil(until int64, sink gpulog.Sink) error {
	for {
		if len(j.due) == 0 {
			if err := j.nextLap(); err != nil {
				return err
			}
		}
		b := j.due[0]
		if b.Time > until {
			return nil
		}
		j.due = j.due[1:]
		j.counters.carryOn(b)
		sink.Consume(b)
	}
}

func (j *job) nextLap() error {
	if j.hang != nil {
		j.due = j.hang.again()
		return nil
	}
	batches, err := j.read()
	if err == nil {
		j.run(batches)
	}
	return err
}

// read returns the recording's batches, with processes that are new each time.
func (j *job) read() ([]*gpulog.Batch, error) {
	recording, err := recordings.ReadFile(j.path)
	if err != nil {
		return nil, err
	}
	batches, err := Decode(recording)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", j.path, err)
	}
	return batches, nil
}

// run makes a whole recording the next lap.
func (j *job) run(batches []*gpulog.Batch) {
	offset := j.lapEnd - batches[0].Time
	for _, b := range batches {
		b.Shift(offset)
		if b.Exit != gpulog.Running { // once for each process: the ids of its spans derive from its session
			b.Process.Facts["session"] += "-" + strconv.FormatInt(j.lapEnd, 36)
		}
	}
	j.lapEnd += int64(lengthOf(batches))
	j.due, j.hang = cutHang(batches)
}

// lengthOf returns the time from a recording's first batch, which has readings, until readings are next due after it.
func lengthOf(batches []*gpulog.Batch) time.Duration {
	recorded := time.Duration(batches[len(batches)-1].Time - batches[0].Time)
	return recorded.Truncate(DeviceInterval) + DeviceInterval
}
