package hang_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

func (r *rig) at(line int) uint32 { return testkit.Stack(r.process, fmt.Sprintf("a.py:%d f", line)) }

// pause launches nothing for some seconds, and returns the host's place after each.
func (r *rig) pause(seconds int, cores int64, lineAt func(second int) int) (places []string) {
	launched := r.now
	for i := range seconds {
		r.now += second
		progress := gpulog.Progress{
			Time: r.now, Measured: r.now, LastLaunch: launched, CPU: cores * r.now, Stack: r.at(lineAt(i)),
		}
		r.add(&gpulog.Batch{Process: r.process, Progress: []gpulog.Progress{progress}})
		places = append(places, r.Place.Line)
	}
	return places
}

func TestAHostHasAPlaceOnlyWhileItLaunchesNothing(t *testing.T) {
	r := newRig()
	stays := func(int) int { return 7 }
	for range 2 {
		testkit.Equal(t, "places", r.pause(4, 0, stays), []string{"", "", "a.py:7", "a.py:7"})
	}
	testkit.Equal(t, "stack", r.Place.Stack, r.at(7))
}

func TestALoopOfAFewLinesKeepsOnePlace(t *testing.T) {
	places := newRig().pause(600, 1, func(second int) int { return 1 + second%3 })
	testkit.Equal(t, "places", slices.Compact(places), []string{"", "a.py:3"})
}

func TestAHostThatComputesSeldomGetsANewPlace(t *testing.T) {
	places := newRig().pause(3600, 1, func(second int) int { return 1 + second })
	named := slices.DeleteFunc(slices.Compact(places), func(line string) bool { return line == "" })
	if len(named) < 5 || len(named) > 15 {
		t.Errorf("places in an hour: %q", named)
	}
}

func TestAHostThatComesToRestIsFoundAtOnce(t *testing.T) {
	r := newRig()
	launched := r.now
	r.pause(1000, 1, func(second int) int { return 1 + second })

	rested := gpulog.Progress{LastLaunch: launched, CPU: r.now, Stack: r.at(5000)}
	for range 10 {
		r.now += second
		rested.Time = r.now
		rested.Measured = r.now
		r.add(&gpulog.Batch{Process: r.process, Progress: []gpulog.Progress{rested}})
	}
	testkit.Equal(t, "place", r.Place.Line, "a.py:5000")
}

func TestSuspectsFromSeveralStacks(t *testing.T) {
	r := newRig()
	from := func(kernel string, stack uint32) gpulog.Unfinished {
		u := r.in(1, kernel)
		u.Stack = stack
		return u
	}

	r.standStill(2, threadWaits, from("gemm", r.at(1)), from("add", r.at(1)), from("gemm", r.at(2)))
	testkit.Equal(t, "suspects", r.Stall.Suspects(), "one of 2 × gemm, add")
	testkit.Equal(t, "lines", r.Stall.Line(), "a.py:1 or a.py:2")

	r.standStill(2, threadWaits, from("gemm", 0), from("add", r.at(1)))
	testkit.Equal(t, "lines, of which one is unknown", r.Stall.Line(), "a.py:1 or elsewhere")

	var many []gpulog.Unfinished
	for line := range 64 {
		many = append(many, from("gemm", r.at(1+line)))
	}
	r.standStill(2, threadWaits, many...)
	if lines := hang.Lines(r.Streams); lines != text.Label(lines) || !strings.HasSuffix(lines, " or elsewhere") {
		t.Errorf("many lines: %s", lines)
	}
}
