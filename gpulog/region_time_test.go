package gpulog_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// inside returns a launch's region as libgpulog writes it, for a region of the last name inside those of the others.
func inside(p *gpulog.Process, id uint64, names ...string) uint64 {
	last := len(names) - 1
	region := id | uint64(p.Intern(names[last]))<<gpulog.RegionNameShift
	if last == 0 {
		return region
	}
	var list []byte
	for _, name := range names[:last] {
		list = fmt.Appendf(list, "%d/", p.Intern(name))
	}
	return region | uint64(p.Intern(string(list)))<<gpulog.RegionListShift
}

// replayed records batches, and reads them back.
func replayed(t *testing.T, batches ...*gpulog.Batch) *testkit.Records {
	t.Helper()
	var file bytes.Buffer
	recorder := gpulog.NewRecorder(&file, 0)
	for _, b := range batches {
		recorder.Consume(b)
	}
	testkit.Check(t, recorder.Close())

	records := &testkit.Records{}
	testkit.Check(t, gpulog.Read(&file, records))
	return records
}

// regionTimes returns nanoseconds by name, with "≈" before the names of estimates.
func regionTimes(r *testkit.Records) map[string]int64 {
	times := map[string]int64{}
	for _, spent := range r.RegionTimes {
		name := r.Processes[0].Name(spent.Name)
		if spent.Estimated != 0 {
			name = "≈" + name
		}
		times[name] += spent.Nanoseconds
	}
	return times
}

func TestRegionsGetTheTimeOfTheirWork(t *testing.T) {
	p := newProcess()
	work := func(kind gpulog.WorkKind, nanoseconds int64, region uint64) gpulog.Work {
		return gpulog.Work{Kind: kind, Start: 100, End: 100 + nanoseconds, Count: 1, Region: region}
	}
	got := replayed(t, &gpulog.Batch{
		Process: p,
		Work: []gpulog.Work{
			work(gpulog.Kernel, 1, inside(p, 7, "step")),
			work(gpulog.Copy, 20, inside(p, 8|gpulog.InTrace, "step", "load")),
			work(gpulog.Graph, 300, inside(p, 9, "step", "forward", "layer")),
			work(gpulog.Kernel, 4000, 0),
			work(gpulog.Kernel, 50000, 1<<40), // a long run of an earlier release had such ids
		},
		Samples: []gpulog.Sample{{Work: work(gpulog.Kernel, 5, inside(p, 10, "step", "forward")), Weight: 100}},
	})

	want := map[string]int64{"step": 321, "load": 20, "forward": 300, "layer": 300, "≈step": 500, "≈forward": 500}
	testkit.Equal(t, "times", regionTimes(got), want)
	for i, id := range []uint64{7, 8 | gpulog.InTrace, 9, 0, 1 << 40} {
		testkit.Equal(t, "the work's region", got.Work[i].Region, id)
	}
	testkit.Equal(t, "the sample's region", got.Samples[0].Work.Region, 10)

	running := got.Batch
	running.Exit = gpulog.Running
	testkit.Equal(t, "times after another recording", regionTimes(replayed(t, &running)), want)

	var file bytes.Buffer
	recorder := gpulog.NewRecorder(&file, 0)
	recorder.Sum(&running, nil)
	testkit.Check(t, recorder.Close())
	folded := &testkit.Records{}
	testkit.Check(t, gpulog.Read(&file, folded))
	testkit.Equal(t, "times from sums", regionTimes(folded), want)
}

func TestAGraphCountsOnceInItsRegion(t *testing.T) {
	for _, flags := range []gpulog.WorkFlags{0, gpulog.SampledNode} {
		p := newProcess()
		node := func(start, end int64) gpulog.Work {
			region := inside(p, 1, "decode")
			return gpulog.Work{Start: start, End: end, Count: 1, Graph: 1, Correlation: 5, Flags: flags, Region: region}
		}
		got := replayed(t,
			&gpulog.Batch{Process: p, Work: []gpulog.Work{node(10, 30), node(20, 40)}},
			&gpulog.Batch{Process: p, Work: []gpulog.Work{node(50, 60)}})
		testkit.Equal(t, "times", regionTimes(got), map[string]int64{"decode": 50})
	}
}

func TestAListThatIsGarbageNamesNoRegion(t *testing.T) {
	for _, list := range []string{"kernel", "70000/", "-1/", "/"} {
		p := newProcess()
		region := inside(p, 1, "step") | uint64(p.Intern(list))<<gpulog.RegionListShift
		got := replayed(t, &gpulog.Batch{Process: p, Work: []gpulog.Work{{End: 9, Count: 1, Region: region}}})
		testkit.Equal(t, list, regionTimes(got), map[string]int64{"step": 9})
	}
}

func TestRangesAreReadAsRegions(t *testing.T) {
	got := replayed(t, &gpulog.Batch{Process: newProcess(), Ranges: []gpulog.Range{
		{ID: 2, Parent: 1, Start: 10, End: 20, Name: 3, Thread: 4},
		{ID: 3, Start: 20, End: 10},
	}})
	testkit.Equal(t, "regions", got.Regions, []gpulog.Region{
		{ID: 2, Parent: 1, Start: 10, End: 20, Name: 3, Thread: 4, Count: 1, Flags: gpulog.HasHostTime},
	})
	testkit.Equal(t, "ranges", len(got.Ranges), 0)
	testkit.Equal(t, "damaged", got.Lost(gpulog.Damaged), 1)
}
