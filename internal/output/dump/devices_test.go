package dump

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// monitorBatch has readings of a GPU, of a MIG instance and of two owners, and XIDs.
func monitorBatch() *gpulog.Batch {
	const gpu, instance = 0, 1

	p := gpulog.NewProcess(gpulog.MonitorFacts())
	p.Devices[gpu] = gpulog.Facts{"uuid": "GPU-a", "index": "5"}
	p.Devices[instance] = gpulog.Facts{"uuid": "MIG-b", "index": "5", "parent": "GPU-a"}
	pod := p.InternOwner(gpulog.Facts{"workload": "train", "namespace": "ml", "pod": "train-0", "hpc_job": ""})
	job := p.InternOwner(gpulog.Facts{"workload": "my \x1bsolver", "hpc_job": "42"})

	named := gpulog.XID{Time: noon + 3e9, Device: gpu, Code: 13, Count: 1, Meaning: p.Intern("an exception")}
	another := named
	process := gpulog.Facts{"workload": "my \x1bsolver", "rank": "1", "pid": "7"}
	named.SetBlame(p, gpulog.Blame{Source: gpulog.FromThisJob, Process: process, Evidence: gpulog.ByFault})
	another.SetBlame(p, gpulog.Blame{Source: gpulog.FromAnotherProcess, Users: "train (pid 5), pod ml/b"})

	return &gpulog.Batch{
		Process: p,
		Readings: []gpulog.Reading{
			{Time: noon, Device: gpu, Name: p.Intern("power_watts"), Value: 312.5},
			{Time: noon, Device: gpu, Name: p.Intern("clock_hertz/sm"), Value: 1.98e9},
			{Time: noon, Device: instance, Name: p.Intern("memory_used_bytes"), Value: 0},
			{Time: noon, Device: gpu, Name: p.Intern("process_memory_bytes"), Value: 80 << 30, Owner: pod},
			{Time: noon, Device: gpu, Name: p.Intern("process_memory_bytes"), Value: 1 << 20, Owner: job},
		},
		XIDs: []gpulog.XID{
			{Time: noon + 1e9, Device: gpu, Code: 79, Count: 1, Meaning: p.Intern("it fell off the bus")},
			{Time: noon + 2e9, Device: gpu, Code: 31, Count: 40, Meaning: p.Intern("a bad\naddress")},
			named,
			another,
		},
	}
}

func TestAMonitorsRecords(t *testing.T) {
	for name, format := range formats {
		testkit.Golden(t, "testdata/monitor."+name, write(t, format, monitorBatch()))
	}
}
