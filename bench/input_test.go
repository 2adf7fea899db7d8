package bench

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// hopper has the facts of an H100 that occupancy depends on.
var hopper = gpulog.Facts{
	"uuid":             "GPU-0",
	"threads_per_sm":   "2048",
	"blocks_per_sm":    "32",
	"registers_per_sm": "65536",
	"shared_per_sm":    "233472",
}

// usualKernels is how many different kernels a workload has, unless a benchmark is about that.
const usualKernels = 256

// newProcess returns a process of the workload "w".
func newProcess() *gpulog.Process {
	return gpulog.NewProcess(gpulog.Facts{"program": "w"})
}

// launches returns launches of so many different kernels, in random order and one after another from now on.
// Each kernel has a typical duration of some microseconds, and its launches vary by about a factor of two.
func launches(count, kernels int, intern func(name string) uint32) []gpulog.Work {
	const gap = 500 // nanoseconds
	random := rand.New(rand.NewPCG(1, 1))
	now := time.Now().UnixNano()

	work := make([]gpulog.Work, count)
	for i := range work {
		kernel := random.IntN(kernels)
		typical := float64(2000 + 100*(kernel%usualKernels))
		duration := int64(typical * math.Exp(random.NormFloat64()/6))
		work[i] = gpulog.Work{
			Name:      intern("void kernel<" + strconv.Itoa(kernel) + ">(float*)"),
			Start:     now,
			End:       now + duration,
			Count:     1,
			Launch:    uint32(i),
			Grid:      [3]uint32{64, 1, 1},
			Block:     [3]uint16{256, 1, 1},
			Registers: 32,
		}
		now += duration + gap
	}
	return work
}

// advance moves launches on in time, so that they start where they ended.
func advance(work []gpulog.Work) {
	length := work[len(work)-1].End - work[0].Start
	for i := range work {
		work[i].Start += length
		work[i].End += length
	}
}

// batchOfLaunches returns a new process's launches on an H100.
func batchOfLaunches(count, kernels int) *gpulog.Batch {
	process := newProcess()
	process.Devices[0] = hopper
	return &gpulog.Batch{Process: process, Work: launches(count, kernels, process.Intern)}
}

// recordingOfLaunches returns the content of a recording.
func recordingOfLaunches(b *testing.B, count int) []byte {
	var out bytes.Buffer
	recorder := gpulog.NewRecorder(&out, 0)
	recorder.Consume(batchOfLaunches(count, usualKernels))
	testkit.Check(b, recorder.Close())
	return out.Bytes()
}

// openRing returns the two ends of a live log.
func openRing(b *testing.B) (*gpulog.Writer, *gpulog.Folder) {
	dir := testkit.MemoryDir(b)
	writer := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: dir}))(b)
	folder := testkit.Must(gpulog.OpenFolder(dir, nil))(b)
	b.Cleanup(func() {
		_ = writer.Close()
		_ = folder.Close()
	})
	writer.Device(0, hopper)
	return writer, folder
}
