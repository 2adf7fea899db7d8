package gpulog_test

import (
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestAppendedRecordsOutliveTheirBatch(t *testing.T) {
	source := line(gpulog.Warn)
	source.Work = kernels(0, 2).Work
	source.Results = []gpulog.Result{{Work: 1}, {Work: -1}}

	var all gpulog.Batch
	all.Append(source)
	all.Append(source)
	source.Logs[0].Data[0] = 99
	source.Work[0].Name = 99

	testkit.Equal(t, "kinds", slices.Collect(all.Kinds()), []string{"log", "work", "result"})
	testkit.Equal(t, "a log's data", all.Logs[1].Data, []uint64{uint64(gpulog.Warn)})
	testkit.Equal(t, "work", all.Work, slices.Repeat(kernels(0, 2).Work, 2))
	testkit.Equal(t, "results", all.Results, []gpulog.Result{{Work: 1}, {Work: -1}, {Work: 3}, {Work: -1}})

	all.Reset()
	testkit.Equal(t, "kinds after a reset", slices.Collect(all.Kinds()), nil)
}

func TestShiftMovesTimesAndNothingElse(t *testing.T) {
	b := gpulog.Batch{
		Status:  gpulog.Status{Time: 5},
		Logs:    []gpulog.Log{{Time: 1}},
		Memory:  []gpulog.Memory{{Time: 1, Bytes: 1}},
		Anchors: []gpulog.Anchor{{DeviceTime: 1, Start: 1, End: 2}},
		Work:    []gpulog.Work{{Start: 2, End: 3, Queued: 1}, {End: 7, Flags: gpulog.Folded}},
		Regions: []gpulog.Region{{Start: 1, End: 2, DeviceTime: 1}},
	}
	b.Shift(100)

	testkit.Equal(t, "batch", b, gpulog.Batch{
		Status:  gpulog.Status{Time: 105},
		Logs:    []gpulog.Log{{Time: 101}},
		Memory:  []gpulog.Memory{{Time: 101, Bytes: 1}},
		Anchors: []gpulog.Anchor{{DeviceTime: 1, Start: 101, End: 102}},
		Work:    []gpulog.Work{{Start: 102, End: 103, Queued: 101}, {End: 7, Flags: gpulog.Folded}},
		Regions: []gpulog.Region{{Start: 101, End: 102, DeviceTime: 1}},
	})
}

func TestRecordsAreDescribedByTheirFields(t *testing.T) {
	p := newProcess()
	b := gpulog.Batch{
		Process: p,
		Memory:  []gpulog.Memory{{Time: 7, Bytes: 1, Peak: 2, Kind: gpulog.PinnedMemory}},
		Regions: []gpulog.Region{{Name: p.Intern("solve"), Start: 3, End: 4, Span: [8]byte{7: 0xab}}},
	}

	testkit.Equal(t, "memory", slices.Collect(b.Records("memory")), []gpulog.Record{{
		Kind: "memory",
		Name: "pinned",
		Time: 7,
		Fields: []gpulog.RecordField{
			{Key: "bytes", Value: uint64(1)},
			{Key: "peak", Value: uint64(2)},
			{Key: "device", Value: uint64(0)},
			{Key: "peak_only", Value: uint64(0)},
		},
	}})

	region := slices.Collect(b.Records("region"))[0]
	testkit.Equal(t, "a region's name", region.Name, "solve")
	testkit.Equal(t, "its time", region.Time, 3)
	for _, field := range []gpulog.RecordField{
		{Key: "end", Value: int64(4)},
		{Key: "span", Value: "00000000000000ab"},
		{Key: "energy", Value: [3]float64{}},
	} {
		testkit.Equal(t, field.Key, slices.Contains(region.Fields, field), true)
	}
}

func TestOnlyQUDAsKindsAreFromQUDA(t *testing.T) {
	var got []string
	for kind := range 256 {
		if gpulog.WorkKind(kind).FromQUDA() {
			got = append(got, gpulog.WorkKind(kind).String())
		}
	}
	testkit.Equal(t, "kinds", got, []string{"quda_profile", "quda_async", "quda_trace", "quda_tuned"})
}
