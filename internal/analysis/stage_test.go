package analysis_test

import (
	"regexp"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/lineage"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// spy is an output that notes what it was given.
type spy struct {
	*analysis.Output
	found   []*analysis.Findings // for each batch
	results int
}

func newSpy(needs analysis.Needs) *spy {
	s := &spy{}
	s.Output = analysis.NewOutput(analysis.Options{}, needs, func(b *gpulog.Batch, found *analysis.Findings) {
		s.found = append(s.found, found)
		s.results += len(b.Results)
	})
	return s
}

func TestOutputsShareTheStagesFindings(t *testing.T) {
	first := newSpy(0)
	second := newSpy(0)
	options := analysis.Options{Communication: []*regexp.Regexp{regexp.MustCompile("halo")}}
	stage := analysis.New(options, first, gpulog.Sinks{second})

	p := gpulog.NewProcess(nil)
	stage.Consume(&gpulog.Batch{Process: p})

	testkit.Equal(t, "shared", first.found[0] == second.found[0], true)
	testkit.Equal(t, "class", first.found[0].Classes.OfKernel(p.Intern("halo")), kernelclass.Communication)
}

func TestFindingsLastAsLongAsTheirProcess(t *testing.T) {
	out := newSpy(0)
	p := gpulog.NewProcess(nil)
	for _, b := range []gpulog.Batch{
		{Process: p},
		{Process: gpulog.NewProcess(nil)},
		{Process: p, Status: gpulog.Status{Exit: gpulog.Clean}},
		{Process: p},
	} {
		out.Consume(&b)
	}

	testkit.Equal(t, "those of another process", out.found[1] == out.found[0], false)
	testkit.Equal(t, "those of its last batch", out.found[2] == out.found[0], true)
	testkit.Equal(t, "those after its end", out.found[3] == out.found[0], false)
}

func TestAnAnalysisRunsOnlyIfSomeOutputNeedsIt(t *testing.T) {
	p := gpulog.NewProcess(nil)
	p.Contexts[1] = gpulog.Facts{"context": "1"}
	b := &gpulog.Batch{
		Process: p,
		Work:    []gpulog.Work{{End: 5, Graph: 2, Context: 1, Launch: 3}},
		Memory:  []gpulog.Memory{{Bytes: 1}},
		Regions: []gpulog.Region{{ID: 1}},
	}

	for _, need := range []analysis.Needs{
		0, analysis.NeedBusy, analysis.NeedMemory, analysis.NeedRegions, analysis.NeedLaunches,
	} {
		out := newSpy(0)
		analysis.New(analysis.Options{}, out, newSpy(need)).Consume(b)

		found := out.found[0]
		_, memoryIsKnown := found.Memory.At(gpulog.DeviceMemory, &b.Work[0])
		graph := found.Launches.GraphOf(lineage.LaunchOf(&b.Work[0]))
		testkit.Equal(t, "busy", len(found.Busy.Gains()) > 0, need == analysis.NeedBusy)
		testkit.Equal(t, "memory", memoryIsKnown, need == analysis.NeedMemory)
		testkit.Equal(t, "regions", found.Regions.Find(1) != nil, need == analysis.NeedRegions)
		testkit.Equal(t, "launches", graph != 0, need == analysis.NeedLaunches)
	}
}

func TestNow(t *testing.T) {
	out := newSpy(0)
	p := gpulog.NewProcess(nil)
	for _, c := range []struct {
		name       string
		read, work int64
		want       int64
	}{
		{name: "a saved log has only its records' times", work: 5, want: 5},
		{name: "a live batch has its own", read: 10, work: 20, want: 10},
		{name: "it never goes back", read: 7, want: 10},
	} {
		out.Consume(&gpulog.Batch{Process: p, Status: gpulog.Status{Time: c.read}, Work: []gpulog.Work{{End: c.work}}})
		testkit.Equal(t, c.name, out.found[0].Now, c.want)
	}
}

func TestOnlyAStageRunsTheTraceGenerators(t *testing.T) {
	direct := newSpy(0)
	staged := newSpy(0)
	plainResults := 0
	plain := gpulog.SinkFunc(func(b *gpulog.Batch) { plainResults += len(b.Results) })

	sinks := gpulog.Sinks{direct, analysis.New(analysis.Options{}, staged, plain)}
	testkit.Check(t, new(files.Reader).Read(testkit.Path("testdata", "v1", "probes-automatic.gpulog.gz"), sinks))

	testkit.Equal(t, "results when fed directly", direct.results, 0)
	testkit.Equal(t, "results behind a stage", staged.results > 0, true)
	testkit.Equal(t, "results of a plain sink", plainResults, staged.results)
}
