package chrometrace_test

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestWorkWithNoTimeIsUntimedAndLiesWithinTheRun(t *testing.T) {
	for times, start := range map[string]int64{
		`"ts": 0.000, "dur": 0.000`:        11000,
		`"ts": 0, "dur": 1798761600000000`: 11000,
		`"ts": null, "dur": 5`:             11000,
		`"tid": 7`:                         11000,
		`"ts": 50`:                         50000,
		`"ts": 50, "dur": 0`:               50000,
	} {
		untimed := `{"ph": "X", "cat": "kernel", "name": "k", ` + times + "}"
		trace := `{"traceEvents": [` + event("kernel", "k", 10) + "," + untimed + "]," + traceFacts + "}"
		got := testkit.Must(read(strings.NewReader(trace)))(t)

		w := got.Work[1]
		testkit.Equal(t, "untimed launches with "+times, w.UntimedLaunches(), 1)
		testkit.Equal(t, "dates with "+times, [2]int64{w.Start, w.End}, [2]int64{baseTime + start, baseTime + start})
		testkit.Equal(t, "the other's flags", got.Work[0].Flags, 0)
	}
}

func TestARegionWithNoTimeIsOnlyCounted(t *testing.T) {
	s := &script{}
	s.add("user_annotation", "step", mainThread, 0, 0, "")
	s.launch(mainThread, 100, 10)

	region := testkit.Must(s.try())(t).Regions[0]
	testkit.Equal(t, "flags", region.Flags&gpulog.HasHostTime, 0)
	testkit.Equal(t, "count", region.Count, 1)
	testkit.Equal(t, "start", region.Start, 115000)
}

func TestTimeInWhichUntimedWorkMayHaveRunIsNotCalledIdle(t *testing.T) {
	for what, addUntimed := range map[string]func(*script){
		"work":   func(s *script) { s.work(0, 0) },
		"a call": func(s *script) { s.call(mainThread, 0, 0, "cudaLaunchKernel") },
	} {
		s := &script{}
		s.python(mainThread, 50, 9000, "train.py(1): step")
		s.launch(mainThread, 100, 10)
		s.launch(mainThread, 5000, 10)
		testkit.Equal(t, "stretches", len(testkit.Must(s.try())(t).Elapsed), 1)

		addUntimed(s)
		got := testkit.Must(s.try())(t)
		testkit.Equal(t, "stretches and idle records with untimed "+what, len(got.Elapsed)+len(got.Idle), 0)
		testkit.Equal(t, "a stack", s.stacks(t)[0], "step")
	}
}
