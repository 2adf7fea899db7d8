package exporter_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const lineSeconds = "gpu_line_kernel_seconds_total"

// launchAt returns a launch from a line of train.py.
func (r *rig) launchAt(line int, name string, d time.Duration) gpulog.Work {
	stack := testkit.Stack(r.process, fmt.Sprintf("train.py:%d step", line))
	return gpulog.Work{Name: r.process.Intern(name), Stack: stack, Start: 1, End: 1 + int64(d), Count: 1}
}

func (r *rig) consumeWork(work ...gpulog.Work) {
	r.Consume(&gpulog.Batch{Process: r.process, Work: work})
}

func TestTimeByLine(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.launch("gemm", time.Second)
	testkit.Equal(t, "series with no stacks", len(r.scrape().By(lineSeconds, "line")), 0)

	asGraph := func(w gpulog.Work, graph uint32) gpulog.Work {
		return gpulog.Work{Kind: gpulog.Graph, Graph: graph, Stack: w.Stack, End: w.Duration(), Count: 1}
	}
	node := r.launchAt(5, "add", time.Millisecond)
	node.Graph = 1
	node.Flags = gpulog.SampledNode
	upload := r.launchAt(3, "", time.Second)
	upload.Kind = gpulog.Copy
	upload.Direction = gpulog.HostToDevice
	replay := r.launchAt(9, "", 4*time.Second)

	r.launch("gemm", time.Second)
	r.consumeWork(r.launchAt(3, "gemm", 2*time.Second), r.launchAt(4, "gemm", 5*time.Second), upload,
		node, asGraph(replay, 1), asGraph(replay, 2))
	for _, got := range []totals.Totals{r.scrape(), r.totals()} {
		testkit.Equal(t, "seconds", got.By(lineSeconds, "kernel", "line"), map[string]float64{
			"gemm unknown": 1, "gemm train.py:3": 2, "gemm train.py:4": 5, "memcpy host_to_device train.py:3": 1,
			"add train.py:5": 4, "graph 2 train.py:9": 4,
		})
		testkit.Equal(t, "line 3", got.By(lineSeconds, "line")["train.py:3"], 3.0)
	}
}

func TestAStackThatComesLateGetsItsOwnSeries(t *testing.T) {
	r := newRig(t, exporter.Options{})
	early := r.launchAt(1, "gemm", time.Second)
	early.Stack++
	r.consumeWork(early)
	r.consumeWork(r.launchAt(2, "gemm", 2*time.Second))
	testkit.Equal(t, "seconds", r.scrape().By(lineSeconds, "line"), map[string]float64{"unknown": 1, "train.py:2": 2})
}

func TestLinesAreCappedAndLoseNoTime(t *testing.T) {
	const lines = 1000
	r := newRig(t, exporter.Options{})
	for line := range lines {
		r.consumeWork(r.launchAt(1+line, "gemm", time.Second))
	}
	for _, got := range []totals.Totals{r.scrape(), r.totals()} {
		testkit.Equal(t, "series", len(got.By(lineSeconds, "line")), 32+1)
		testkit.Equal(t, "seconds", sum(t, got, lineSeconds), float64(lines))
		testkit.Equal(t, "hottest lines", len(got.HottestLines()), 0)
	}
}

func TestLinesAndPageableCopiesSurviveARecordingsCap(t *testing.T) {
	const rounds = 2000
	r := newRig(t, exporter.Options{})
	pageable := r.launchAt(3, "", time.Millisecond)
	pageable.Kind = gpulog.Copy
	pageable.Direction = gpulog.DeviceToHost
	pageable.Pageable = 1
	pageable.Bytes = 4
	pinned := pageable
	pinned.Pageable = 0
	sample := gpulog.Sample{Work: r.launchAt(5, "add", time.Millisecond), Weight: 3}

	var file bytes.Buffer
	recorder := gpulog.NewRecorder(&file, 64<<10)
	for range rounds {
		recorder.Consume(&gpulog.Batch{
			Process: r.process,
			Work:    []gpulog.Work{r.launchAt(4, "gemm", 2*time.Millisecond), pageable, pinned},
			Samples: []gpulog.Sample{sample},
		})
	}
	testkit.Check(t, recorder.Close())
	testkit.Check(t, gpulog.Read(&file, r))

	got := r.totals()
	testkit.Equal(t, "seconds", got.By(lineSeconds, "line"),
		map[string]float64{"train.py:3": 4, "train.py:4": 4, "train.py:5": 6})
	testkit.Equal(t, "copies", got.Copies(), []totals.Copies{
		{Direction: "device_to_host", Memory: totals.Pageable, Calls: rounds, Bytes: 4 * rounds, Seconds: 2},
		{Direction: "device_to_host", Memory: totals.Pinned, Calls: rounds, Bytes: 4 * rounds, Seconds: 2},
	})
}

func TestACopyIsPinnedOnlyIfItsSourceTells(t *testing.T) {
	upload := gpulog.Work{Kind: gpulog.Copy, Direction: gpulog.HostToDevice, Bytes: 8, Count: 2}
	memoryOf := func(parts ...totals.Totals) (kinds []totals.HostMemory) {
		for _, c := range totals.Merge(parts...).Copies() {
			kinds = append(kinds, c.Memory)
		}
		return kinds
	}

	old := newRig(t, exporter.Options{})
	old.consumeWork(upload)
	testkit.Equal(t, "with no stacks", memoryOf(old.totals()), []totals.HostMemory{totals.AnyMemory})

	r := newRig(t, exporter.Options{})
	r.consumeWork(r.launchAt(1, "gemm", 1), upload)
	testkit.Equal(t, "with stacks", memoryOf(r.totals()), []totals.HostMemory{totals.Pinned})
	testkit.Equal(t, "merged", memoryOf(r.totals(), old.totals()), []totals.HostMemory{totals.AnyMemory})

	upload.Pageable = 1
	upload.Flags = gpulog.Estimated | gpulog.Folded
	r.consumeWork(upload)
	testkit.Equal(t, "both", memoryOf(r.totals(), old.totals()), []totals.HostMemory{totals.Pageable, totals.Remaining})
}
