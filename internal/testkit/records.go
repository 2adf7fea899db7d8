package testkit

import (
	"slices"
	"sync"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Records is a sink that keeps everything. Read it once its source has stopped, or under its lock.
type Records struct {
	sync.Mutex
	gpulog.Batch // the records of all batches, with the Process and Status of the last
	Processes    []*gpulog.Process
	Exits        []gpulog.Exit // of the processes that have ended
	Names        []string      // Names[i] is the raw name of Work[i]
	RegionNames  []string      // RegionNames[i] is the name of Regions[i]
}

// Consume implements gpulog.Sink.
func (r *Records) Consume(b *gpulog.Batch) {
	r.Lock()
	defer r.Unlock()

	r.Process = b.Process
	if !slices.Contains(r.Processes, b.Process) {
		r.Processes = append(r.Processes, b.Process)
	}
	r.Status = b.Status
	if b.Exit != gpulog.Running {
		r.Exits = append(r.Exits, b.Exit)
	}

	for _, work := range b.Work {
		r.Names = append(r.Names, b.Process.Name(work.Name))
	}
	for _, region := range b.Regions {
		r.RegionNames = append(r.RegionNames, b.Process.Name(region.Name))
	}
	r.Append(b)
}

// Messages returns every log record, formatted.
func (r *Records) Messages() []string {
	var messages []string
	for _, log := range r.Logs {
		for i := range log.Len() {
			message, _ := log.Message(i)
			messages = append(messages, message)
		}
	}
	return messages
}

// Logged returns the number of log records.
func (r *Records) Logged() int {
	records := 0
	for _, log := range r.Logs {
		records += log.Len()
	}
	return records
}

// Lost returns the number of records that were lost for the given reasons, or with none given for any reason.
func (r *Records) Lost(reasons ...gpulog.Reason) int {
	records := 0
	for _, loss := range r.Losses {
		if len(reasons) == 0 || slices.Contains(reasons, loss.Reason) {
			records += int(loss.Records)
		}
	}
	return records
}

// Kernels returns the launches of the kernel with the given raw name.
func (r *Records) Kernels(name string) []gpulog.Work {
	var launches []gpulog.Work
	for i, work := range r.Work {
		if work.Kind == gpulog.Kernel && r.Names[i] == name {
			launches = append(launches, work)
		}
	}
	return launches
}

// MeterReadings returns the regions with a meter's name that have ended.
func (r *Records) MeterReadings(name string) []gpulog.Region {
	var readings []gpulog.Region
	for i, region := range r.Regions {
		ended := region.Flags&gpulog.RegionOpen == 0
		if ended && r.RegionNames[i] == name {
			readings = append(readings, region)
		}
	}
	return readings
}
