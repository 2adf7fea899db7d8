package dump

import (
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC).UnixNano()

var formats = map[string]func(io.Writer) Sink{"text": Text, "json": JSON, "perfetto": Perfetto}

func write(t *testing.T, format func(io.Writer) Sink, batches ...*gpulog.Batch) string {
	var out strings.Builder
	sink := format(&out)
	for _, b := range batches {
		sink.Consume(b)
	}
	testkit.Check(t, sink.Close())
	return out.String()
}

func newBatch() *gpulog.Batch {
	return &gpulog.Batch{Process: gpulog.NewProcess(gpulog.Facts{"program": "solver", "RANK": "3"})}
}

func sampleWork(p *gpulog.Process) []gpulog.Work {
	qudaKey := kernelname.QUDAKey{Volume: "8x8", Name: "dslash"}
	return []gpulog.Work{
		{
			Name: p.Intern("_Z4gemmPf"), Start: noon, End: noon + 1500, Count: 1, Stream: 7, Launch: 9,
			Grid: [3]uint32{4, 1, 1}, Block: [3]uint16{64, 2, 1}, Registers: 32, Shared: 1024,
			Region: 5 | gpulog.InTrace,
		},
		{Name: p.Intern("node"), Start: noon, End: noon + 10, Count: 1, Graph: 2, Flags: gpulog.SampledNode},
		{Name: p.Intern("never timed"), Start: noon, End: noon, Count: 1, Flags: gpulog.Untimed},
		{Kind: gpulog.Graph, Start: noon, End: noon + 20, Count: 3, Graph: 2},
		{
			Kind: gpulog.Copy, Direction: gpulog.HostToDevice, Bytes: 4096, Device: 1, Count: 1,
			Queued: noon - 30, Submitted: noon - 20, Start: noon, End: noon + 5,
		},
		{Kind: gpulog.Modeled, Name: p.Intern(qudaKey.String()), End: 2e9, Count: 100},
		{Kind: gpulog.ModeledTrace, Name: p.Intern(qudaKey.String()), Start: noon, End: noon + 2e7, Count: 1},
	}
}

func sampleLogs(p *gpulog.Process) []gpulog.Log {
	float := []gpulog.Field{{Type: gpulog.Float64, Count: 1}}
	p.Sites[1] = &gpulog.Site{ID: 1, File: "src/k.cu", Line: 12, Level: gpulog.Warn, Format: "x=%g", Fields: float}
	p.Sites[2] = &gpulog.Site{ID: 2, File: "main.cpp", Line: 4, Kind: gpulog.Gauge, Format: "load", Fields: float}

	half := math.Float64bits(0.5)
	twoThreads := gpulog.Origin{Mask: 0b11, Words: 1, Segment: 1, Launch: 9, BlockSize: [3]uint16{64, 2, 1}}
	host := gpulog.Origin{Mask: 1, Words: 1}
	return []gpulog.Log{
		{Site: p.Sites[1], Origin: twoThreads, Time: noon, Data: []uint64{half, math.Float64bits(math.NaN())}},
		{Site: p.Sites[2], Origin: host, Time: noon, Data: []uint64{half}},
	}
}

// workloadBatch has each kind of a workload's records, with and without their optional fields.
func workloadBatch() *gpulog.Batch {
	b := newBatch()
	b.Time = noon + 1e9
	b.Exit = gpulog.Unclean
	b.Logs = sampleLogs(b.Process)
	b.Work = sampleWork(b.Process)
	b.Memory = []gpulog.Memory{
		{Time: noon, Kind: gpulog.DeviceMemory, Device: 1, Bytes: 10, Peak: 20},
		{Time: noon, Kind: gpulog.HostMemory, Peak: 30, PeakOnly: 1},
	}
	b.Notes = []gpulog.Note{{Region: 5, Key: "say\n", Value: `"a b"`}}
	b.Regions = []gpulog.Region{
		{ID: 6, Name: b.Process.Intern("still open"), Start: noon, Flags: gpulog.RegionOpen},
		{
			ID: 5 | gpulog.InTrace, Parent: 6, Name: b.Process.Intern("step\x1b"), Thread: 77, Count: 1,
			Start: noon, End: noon + 2e6, DeviceTime: 1500, Energy: [3]float64{1.5, 0, 9}, Trace: [16]byte{0xab},
			Flags: gpulog.HasStep | gpulog.HasDeviceTime | gpulog.HasEnergy,
		},
	}
	b.Results = []gpulog.Result{
		{Work: 0, Analysis: "race", Measure: "races", Value: 2, Site: "k.cu:12", Note: "a race"},
		{Work: -1, Analysis: "memory", Measure: "efficiency", Value: math.NaN()},
	}
	b.Anchors = []gpulog.Anchor{{DeviceTime: 1, Start: noon, End: noon}}
	b.Tallies = []gpulog.Tally{{Site: 1, Records: 8}}
	b.Losses = []gpulog.Loss{{Reason: gpulog.RingFull, Records: 2, Bytes: 64}}
	return b
}

func TestAWorkloadsRecords(t *testing.T) {
	for name, format := range formats {
		testkit.Golden(t, "testdata/workload."+name, write(t, format, workloadBatch()))
	}
}

func TestTheRecordsOfLightTimers(t *testing.T) {
	const estimated = gpulog.Estimated | gpulog.Folded
	b := newBatch()
	b.Time = noon + 1e9
	work := sampleWork(b.Process)
	gemm := work[0].Name

	b.Work = []gpulog.Work{
		{Name: gemm, End: 6e5, Count: 400, Flags: estimated},
		{Kind: gpulog.Copy, Direction: gpulog.HostToDevice, Count: 1, Bytes: 4096, Flags: estimated},
		{Kind: gpulog.Graph, Graph: 2, End: 20, Flags: estimated},
		{Name: gemm, Launch: 17, Flags: estimated | gpulog.Untimed},
	}
	b.Samples = []gpulog.Sample{
		{Work: work[0], Weight: 383},
		{Work: gpulog.Work{Kind: gpulog.Graph, Graph: 2, Start: noon, End: noon + 20, Count: 1}, Weight: 1},
		{Work: gpulog.Work{Name: gemm, End: 15000, Count: 2, Flags: gpulog.Folded | gpulog.Alike}, Weight: 10},
	}
	b.GraphKernels = []gpulog.GraphKernel{{Graph: 2, Name: gemm, Nodes: 12}}

	for name, format := range formats {
		testkit.Golden(t, "testdata/light."+name, write(t, format, b))
	}
}

func TestEstimatesInASavedLogHaveTheTimeOfItsLastLaunch(t *testing.T) {
	b := newBatch()
	b.Time = 0
	b.Work = []gpulog.Work{{End: 6e5, Count: 400, Flags: gpulog.Estimated | gpulog.Folded}}
	b.Samples = []gpulog.Sample{{Work: gpulog.Work{Start: noon - 20, End: noon, Count: 1}, Weight: 1}}

	estimate, _, _ := strings.Cut(write(t, formats["text"], b), "\n")
	testkit.Contains(t, estimate, "T12:00:00.000000Z kernel", "count=400")
	testkit.Contains(t, write(t, formats["perfetto"], b), `"count":400`)
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestCloseReportsAFailedWrite(t *testing.T) {
	for name, format := range formats {
		sink := format(fullDisk{})
		sink.Consume(workloadBatch())
		testkit.Equal(t, name, errors.Is(sink.Close(), io.ErrShortWrite), true)
	}
}
