//go:build gpu

package gpu

import (
	"encoding/json"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// loopReport is what loops.py prints.
type loopReport struct {
	StepSeconds float64            // by the program's own clock
	BusySeconds float64            // of a step, by torch.profiler
	Shares      map[string]float64 // of the GPU's time by place, likewise
}

func parseLoopReport(t *testing.T, output string) (report loopReport) {
	t.Helper()
	_, last, _ := strings.Cut(output, `{"`)
	testkit.Check(t, json.NewDecoder(strings.NewReader(`{"`+last)).Decode(&report))
	return report
}

// The profiler slows the host down, so it runs by itself, and gives only the GPU's time in a step.
func TestLoopsGetTheirReasonLineAndStep(t *testing.T) {
	env := []string{"TURNS=" + filepath.Join(t.TempDir(), "turns")}
	for _, c := range e2e.LoopCases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			command := []string{"python3", script("loops.py"), c.Name}
			var profiled loopReport
			var running sync.WaitGroup
			if c.Reason != "" {
				running.Go(func() { profiled = parseLoopReport(t, output(t, env, "python3", command[1], c.Name, "profile")) })
			}
			var light, exact e2e.Result
			running.Go(func() { light = e2e.Try(t, env, append([]string{"--timers", "light", "--"}, command...)...) })
			running.Go(func() { exact = e2e.Try(t, env, append([]string{"--timers", "exact", "--"}, command...)...) })
			running.Wait()

			t.Run("light", func(t *testing.T) { checkLoop(t, c, "light", light, profiled) })
			t.Run("exact", func(t *testing.T) { checkLoop(t, c, "exact", exact, profiled) })
		})
	}
}

func checkLoop(t *testing.T, c e2e.LoopCase, mode string, r e2e.Result, profiled loopReport) {
	keep(t, r, "loop-"+c.Name+"-"+mode)
	testkit.Equal(t, "exit code", r.Code, 0)
	testkit.Equal(t, "messages", strings.Count(r.Stderr, "gpulog:"), 0)
	testkit.Equal(t, "losses", r.Lost(), 0)

	own := parseLoopReport(t, r.Stdout)
	t.Logf("a step takes %.3f ms by the program's clock, and is busy for %.3f by the profiler",
		own.StepSeconds*1e3, profiled.BusySeconds*1e3)
	answer := c.Check(t, r.Stderr)
	t.Logf("the step is off by %+.2f%%\n%s", 100*(answer.StepSeconds/own.StepSeconds-1), answer.Text)
	testkit.Near(t, "the step", answer.StepSeconds, own.StepSeconds, e2e.StepTolerance)
	if c.Reason == "" {
		return
	}

	idle := 1 - profiled.BusySeconds/own.StepSeconds
	t.Logf("idle for %.1f%% by the profiler", 100*idle)
	if math.Abs(answer.IdleShare-idle) > 0.05 {
		t.Errorf("idle for %.2f of the time, and %.2f by the profiler", answer.IdleShare, idle)
	}

	shares := sharesByPlace(t, r.Path)
	var worst float64
	for _, place := range slices.Concat(slices.Collect(maps.Keys(shares)), slices.Collect(maps.Keys(profiled.Shares))) {
		worst = max(worst, math.Abs(shares[place]-profiled.Shares[place]))
	}
	t.Logf("time by line is off by at most %.1f points", 100*worst)
	if worst > 0.03 {
		t.Errorf("the shares are %v, and the profiler's %v", shares, profiled.Shares)
	}
}

// sharesByPlace is shares_by_place of profiler_trace.py for a recording, without the setting up of the model.
func sharesByPlace(t *testing.T, recording string) map[string]float64 {
	shares := map[string]float64{}
	var total float64
	add := func(b *gpulog.Batch, found *analysis.Findings) {
		for _, gain := range found.Stacks.Gains() {
			if place := placeOf(b.Process, gain.Stack); place != "resnet" && place != "decoding" {
				shares[place] += float64(gain.Nanoseconds)
				total += float64(gain.Nanoseconds)
			}
		}
	}
	testkit.Check(t, new(files.Reader).Read(recording, analysis.NewOutput(analysis.Options{}, analysis.NeedStacks, add)))
	for place := range shares {
		shares[place] /= total
	}
	return shares
}

func placeOf(p *gpulog.Process, stack uint32) string {
	var module string
	for frame := range p.Stack(stack) {
		class, isForward := strings.CutSuffix(frame.Name, ".forward")
		function := frame.Name[strings.LastIndex(frame.Name, ".")+1:]
		switch {
		case frame.Code == gpulog.BackwardMark:
			return "backward"
		case isForward && module == "":
			module = " " + strings.Replace(class, "_BatchNorm", "BatchNorm2d", 1) // which inherits its forward
		case frame.File == "loops.py" && !strings.HasPrefix(function, "<"):
			return function + module
		}
	}
	return "unknown"
}

func TestAGraphsKernelsGetTheLinesOfItsCapture(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, mode string) {
		want := `sin_kernel.* \(in graphs\).*captured\.py:13|captured\.py:13.*sin_kernel.* \(in graphs\)`
		if mode == "light" { // which time a graph only as a whole
			want = `unsplit.*captured\.py:17|captured\.py:17.*unsplit`
		}
		r := e2e.Run(t, nil, "--timers", mode, "--", "python3", script("captured.py"))
		if !regexp.MustCompile(want).MatchString(r.Stderr) {
			t.Errorf("the summary does not match %q", want)
		}
	})
}

func TestEachBackwardPassGetsItsOwnLine(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--timers", "exact", "--", "python3", script("two_passes.py"))
	launches := map[uint32]float64{}
	for _, w := range r.Work {
		for frame := range r.Process.Stack(w.Stack) {
			if frame.File == "two_passes.py" {
				launches[frame.Line]++
			}
		}
	}
	testkit.Near(t, "the second pass's launches for each of the first's", launches[19]/launches[18], 3, 0.001)
}
