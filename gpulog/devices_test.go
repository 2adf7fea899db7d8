package gpulog_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func newMonitor() *gpulog.Process {
	p := gpulog.NewProcess(gpulog.MonitorFacts())
	p.Devices[0] = gpulog.Facts{"uuid": "GPU-a", "index": "0"}
	p.Devices[1] = gpulog.Facts{"uuid": "GPU-b", "index": "5"}
	return p
}

// throughRecording returns what is read back from a recording of some batches.
func throughRecording(t *testing.T, maxBytes int64, batches ...*gpulog.Batch) *gpulog.Batch {
	var file bytes.Buffer
	recorder := gpulog.NewRecorder(&file, maxBytes)
	for _, b := range batches {
		recorder.Consume(b)
	}
	testkit.Check(t, recorder.Close())

	all := &gpulog.Batch{}
	testkit.Check(t, gpulog.Read(&file, gpulog.SinkFunc(func(b *gpulog.Batch) {
		all.Process = b.Process
		all.Append(b)
	})))
	return all
}

func TestDeviceRecordsKeepTheirMeaning(t *testing.T) {
	p := newMonitor()
	owner := gpulog.Facts{"workload": "a=b c", "pod": ""}
	got := throughRecording(t, 0, &gpulog.Batch{
		Process:  p,
		Readings: []gpulog.Reading{{Name: p.Intern("power_watts"), Owner: p.InternOwner(owner), Value: 1.5, Device: 1}},
		XIDs:     []gpulog.XID{{Code: 79, Meaning: p.Intern("it fell"), Count: 1, Device: 1}},
	})

	reading := got.Readings[0]
	testkit.Equal(t, "a monitor", got.Process.IsMonitor(), true)
	testkit.Equal(t, "name", got.Process.Name(reading.Name), "power_watts")
	testkit.Equal(t, "value", reading.Value, 1.5)
	testkit.Equal(t, "owner", got.Process.Owner(reading.Owner), owner)
	testkit.Equal(t, "message", got.XIDs[0].Message(got.Process), "XID 79 on GPU 5: it fell")
}

func TestDeviceRecordsThatMakeNoSenseAreLost(t *testing.T) {
	const unknown = 99
	p := newMonitor()
	name := p.Intern("up")
	got := throughRecording(t, 0, &gpulog.Batch{
		Process: p,
		Readings: []gpulog.Reading{
			{Name: name, Value: math.NaN()},
			{Name: name, Value: math.Inf(1)},
			{Name: name, Device: unknown},
			{Name: name, Owner: unknown},
			{Name: unknown},
		},
		XIDs: []gpulog.XID{{Count: 0}, {Count: 1, Device: unknown}, {Count: 1, Time: -1}},
	})
	testkit.Equal(t, "kept", len(got.Readings)+len(got.XIDs), 0)
	want := []gpulog.Loss{{Records: 5, Reason: gpulog.Damaged}, {Records: 3, Reason: gpulog.Damaged}}
	testkit.Equal(t, "lost", got.Losses, want)
}

func TestTheCapKeepsTheLastReadingsAndCountsEveryXID(t *testing.T) {
	const rounds = 3000
	p := newMonitor()
	up := p.Intern("up")
	power := p.Intern("power_watts")
	batches := []*gpulog.Batch{{Process: p, Readings: []gpulog.Reading{{Name: power, Value: 7, Device: 1}}}}
	for round := uint32(1); round <= rounds; round++ {
		b := &gpulog.Batch{Process: p, Readings: []gpulog.Reading{{Name: up, Round: round}}}
		if round < rounds {
			b.Readings = append(b.Readings, gpulog.Reading{Name: power, Round: round})
		}
		b.XIDs = []gpulog.XID{{Time: int64(round), Code: round % 2, Count: 1}}
		batches = append(batches, b)
	}
	got := throughRecording(t, 1, batches...)

	want := []gpulog.Reading{{Name: power, Value: 7, Device: 1}, {Name: up, Round: rounds}}
	testkit.Equal(t, "the last rounds", got.Readings, want)

	counts := map[uint32]uint32{}
	last := int64(0)
	for _, x := range got.XIDs {
		counts[x.Code] += x.Count
		last = max(last, x.Time)
	}
	testkit.Equal(t, "errors by code", counts, map[uint32]uint32{0: rounds / 2, 1: rounds / 2})
	testkit.Equal(t, "the last one's time", last, rounds)
	testkit.Equal(t, "records", len(got.XIDs), 1024+2)
}
