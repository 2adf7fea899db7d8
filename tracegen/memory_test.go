package tracegen_test

import (
	"math"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

// stores is a launch in which each warp of each block stores to the next 32 places.
type stores struct {
	space          tracegen.Space
	events, blocks int
	bytes, stride  uint64
}

// heapCheck is a generator to put first. It starts while all events are held, and finishes while the others still
// hold what they have gathered.
type heapCheck struct {
	tracegen.Base
	check func()
}

func (heapCheck) Name() string                  { return "heap" }
func (h heapCheck) Initialize(*tracegen.Launch) { h.check() }
func (h heapCheck) Finish(*tracegen.Report)     { h.check() }

func (s stores) analyse(generators ...tracegen.Generator) map[string]float64 {
	records := &testkit.Records{}
	onlyResults := gpulog.SinkFunc(func(b *gpulog.Batch) {
		records.Consume(&gpulog.Batch{Process: b.Process, Results: b.Results})
	})
	runner := tracegen.NewRunner(onlyResults, generators...)

	p := gpulog.NewProcess(gpulog.Facts{})
	site := &gpulog.Site{Kind: gpulog.Probe, Format: "store"}
	data := make([]uint64, 64)
	for i := range s.events {
		for lane := range 32 {
			data[lane] = uint64(i/s.blocks*32+lane) * s.stride
			data[32+lane] = uint64(s.space)<<56 | s.bytes
		}
		origin := gpulog.Origin{Clock: int64(i), Mask: math.MaxUint32, BlockX: uint32(i % s.blocks), Words: 2, Segment: 1}
		runner.Consume(&gpulog.Batch{Process: p, Logs: []gpulog.Log{{Site: site, Origin: origin, Data: data}}})
	}
	runner.Consume(&gpulog.Batch{Process: p, Status: gpulog.Status{Exit: gpulog.Clean}})
	return e2e.Figures(records)
}

func TestLargeLaunchesUnderAMemoryLimit(t *testing.T) {
	for name, c := range map[string]struct {
		stores
		poolMiB int64
		want    map[string]float64
		absent  string
		shed    int64
	}{
		"events near their cap fit the sidecar": {
			stores:  stores{space: tracegen.Global, events: 100_000, blocks: 1, bytes: 16, stride: 16},
			poolMiB: 54,
			want:    map[string]float64{"memory.sectors": 1_600_000},
			absent:  "all.no_verdict",
		},
		"so do many blocks with 48 KiB of shared memory each": {
			stores:  stores{space: tracegen.Shared, events: 40 * 96, blocks: 40, bytes: 16, stride: 16},
			poolMiB: 54,
			want:    map[string]float64{"race.write_write_races": 0},
			absent:  "race.no_verdict",
		},
		"too many events give no verdict": {
			stores:  stores{space: tracegen.Global, events: 10_000, blocks: 1, bytes: 4, stride: 4},
			poolMiB: 2,
			want:    map[string]float64{"all.no_verdict": 1},
			absent:  "memory.sectors",
			shed:    1,
		},
		"one analysis that is too large leaves the others": {
			stores:  stores{space: tracegen.Shared, events: 100, blocks: 1, bytes: 16, stride: 16},
			poolMiB: 4,
			want:    map[string]float64{"race.no_verdict": 1, "memory.shared_requests": 100},
			absent:  "race.write_write_races",
			shed:    1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			watch := testkit.WatchMemory(t, c.poolMiB<<20)
			first := heapCheck{check: func() { watch.CheckHeap(t) }}
			got := c.analyse(append([]tracegen.Generator{first}, tracegen.Builtin()...)...)

			for measure, want := range c.want {
				testkit.Equal(t, measure, testkit.Present(t, "results", got, "unknown "+measure), want)
			}
			if _, present := got["unknown "+c.absent]; present {
				t.Errorf("there is a result for %s", c.absent)
			}
			testkit.Equal(t, "shed", watch.Shed(quota.Probes), c.shed)
			testkit.Equal(t, "held at the end", watch.Held(), 0)
		})
	}
}
