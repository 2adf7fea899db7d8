package bench

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/output/pprof"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// batchWithDeepStacks returns launches from so many stacks of 40 frames. Each stack launches one kernel.
func batchWithDeepStacks(count, stacks int) *gpulog.Batch {
	const (
		sharedFrames = 34
		ownFrames    = 6
	)
	batch := batchOfLaunches(count, stacks)
	p := batch.Process
	push := func(stack uint32, frames, line int) uint32 {
		for depth := range frames {
			function := gpulog.Function{File: "models/net.py", Name: "Block" + strconv.Itoa(depth) + ".forward"}
			stack = p.InternStack(stack, gpulog.Frame{Function: function, Line: uint32(line)})
			line %= 50
		}
		return stack
	}

	shared := push(0, sharedFrames, 1)
	ids := make([]uint32, stacks+1)
	for i := range ids {
		ids[i] = push(shared, ownFrames, i)
	}
	for i := range batch.Work {
		w := &batch.Work[i]
		w.Stack = ids[w.Name]
		w.Name = 1 + w.Name%uint32(min(stacks, usualKernels))
	}
	return batch
}

// BenchmarkDumpProfile times the real binary. The baseline is the same recording to metrics.
func BenchmarkDumpProfile(b *testing.B) {
	e2e.Binary(b) // builds it before the timing starts
	for _, size := range []struct{ launches, stacks int }{{1000, 100}, {1000000, 5000}} {
		var recording bytes.Buffer
		recorder := gpulog.NewRecorder(&recording, 0)
		recorder.Consume(batchWithDeepStacks(size.launches, size.stacks))
		testkit.Check(b, recorder.Close())
		path := testkit.File(b, "run.gpulog", recording.String())

		for _, format := range []string{"pprof", "html", "metrics"} {
			b.Run(fmt.Sprintf("%d launches/%d stacks/%s", size.launches, size.stacks, format), func(b *testing.B) {
				for b.Loop() {
					testkit.Check(b, e2e.Command(b, nil, "dump", "--format", format, path).Run())
				}
			})
		}
	}
}

// BenchmarkProfileWindows takes launches from 5,000 stacks to metrics while so many profiles are asked for, and then
// times their answers.
func BenchmarkProfileWindows(b *testing.B) {
	const count = 10000
	encode := (*pprof.Profile).Encode
	for _, profiles := range []int{0, 1, 4} {
		b.Run(fmt.Sprint(profiles, " at once"), func(b *testing.B) {
			windows := pprof.NewWindows()
			stage := analysis.New(analysis.Options{}, exporter.New(exporter.Options{}), windows)
			var requests sync.WaitGroup
			for range profiles {
				requests.Go(func() { windows.Profile(context.Background(), time.Hour, encode, func([]byte) {}) })
			}

			batch := batchWithDeepStacks(count, 5000)
			timePreparedItems(b, count, func() { advance(batch.Work) }, func() { stage.Consume(batch) })
			b.ReportMetric(timeOf(windows.Close).Seconds()*1e3, "answer-ms")
			requests.Wait()
		})
	}
}

// BenchmarkTraceWithStacks takes a trace to a profile. Each launch has 20 calls of Python, as in eager training.
// Run it by itself, since a child's peak memory is never below this process's own.
func BenchmarkTraceWithStacks(b *testing.B) {
	e2e.Binary(b)
	for _, launches := range []int{2000, 180000} {
		path, megabytes := writeTraceWithStacks(b, launches)
		b.Run(fmt.Sprint(megabytes, " MB"), func(b *testing.B) {
			timeCommand(b, func() *exec.Cmd { return e2e.Command(b, nil, "dump", "--format=pprof", path) })
		})
	}
}
