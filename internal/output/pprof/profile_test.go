package pprof_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/pprof"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	gpu = iota
	idle
)

const someTime = int64(1e18)

func newProcess(rank string) *gpulog.Process {
	return gpulog.NewProcess(gpulog.Facts{"program": "train", "RANK": rank})
}

func python(name string, line uint32) gpulog.Frame {
	return gpulog.Frame{Function: gpulog.Function{File: "train.py", Name: name}, Line: line}
}

// stackOf takes the outermost frame first.
func stackOf(p *gpulog.Process, frames ...gpulog.Frame) (stack uint32) {
	for _, frame := range frames {
		stack = p.InternStack(stack, frame)
	}
	return stack
}

func kernel(p *gpulog.Process, name string, stack uint32, nanoseconds int64) gpulog.Work {
	return gpulog.Work{Name: p.Intern(name), Stack: stack, Count: 1, Start: someTime, End: someTime + nanoseconds}
}

func newProfile(t *testing.T) *pprof.Profile {
	p := pprof.New()
	t.Cleanup(p.Close)
	return p
}

func parse(t *testing.T, encoded []byte) *profile.Profile {
	return testkit.Must(profile.ParseData(encoded))(t)
}

// describe returns a line for each sample that has time of one type.
func describe(p *profile.Profile, sampleType int) []string {
	var lines []string
	for _, sample := range p.Sample {
		if sample.Value[sampleType] == 0 {
			continue
		}
		var frames []string
		for _, location := range slices.Backward(sample.Location) {
			line := location.Line[0]
			frames = append(frames, strings.TrimSuffix(fmt.Sprint(line.Function.Name, ":", line.Line), ":0"))
		}
		labels := slices.Concat(sample.Label["workload"], sample.Label["rank"], sample.Label["class"])
		lines = append(lines, fmt.Sprint(strings.Join(frames, ";"), " ", labels, " ", sample.Value[sampleType]))
	}
	slices.Sort(lines)
	return lines
}

func total(p *profile.Profile, sampleType int) (nanoseconds int64) {
	for _, sample := range p.Sample {
		nanoseconds += sample.Value[sampleType]
	}
	return nanoseconds
}

func TestEachSortOfLeafAndFrame(t *testing.T) {
	p := newProcess("0")
	step := stackOf(p, python("<module>", 9), python("step", 3))
	backward := p.InternStack(step, gpulog.Frame{Function: gpulog.Function{Name: "b", Code: gpulog.BackwardMark}})
	native := stackOf(p,
		gpulog.Frame{Function: gpulog.Function{File: "solver", Name: "0x1a", Code: gpulog.NativeCode}},
		gpulog.Frame{Function: gpulog.Function{File: "solver", Name: "_Z5solvei", Code: gpulog.NativeCode}})

	out := newProfile(t)
	out.Consume(&gpulog.Batch{
		Process: p,
		Status:  gpulog.Status{Exit: gpulog.Clean},
		Work: []gpulog.Work{
			kernel(p, "_Z4gemmIfEvv", step, 10),
			kernel(p, "ncclDevKernel_AllReduce", backward, 20),
			kernel(p, "axpy", native, 30),
			kernel(p, "axpy", 0, 40),
			kernel(p, "line\nbreak", stackOf(p, python("\x1b[2J", 1)), 50),
			{Kind: gpulog.Copy, Direction: gpulog.HostToDevice, Stack: step, Count: 1, Start: someTime, End: someTime + 60},
			{Kind: gpulog.Graph, Graph: 2, Stack: step, Count: 1, Start: someTime, End: someTime + 70},
		},
		Idle: []gpulog.Idle{
			{Time: someTime + 1000, Reason: gpulog.Elsewhere, Stack: step, Nanoseconds: 600},
			{Time: someTime + 1000, Reason: gpulog.Synchronising, Nanoseconds: 400},
		},
		Elapsed: []gpulog.Elapsed{{End: someTime + 1000, LastLaunch: someTime + 1000, Nanoseconds: 1000}},
	})

	got := parse(t, out.Encode())
	testkit.Equal(t, "GPU time", describe(got, gpu), []string{
		`<module>:9;step:3;[backward];ncclDevKernel_AllReduce [train 0 communication] 20`,
		`<module>:9;step:3;gemm<float>() [train 0 compute] 10`,
		`<module>:9;step:3;graph 2 [train 0 unknown] 70`,
		`<module>:9;step:3;memcpy host_to_device [train 0 copy] 60`,
		`\x1b[2J:1;line\nbreak [train 0 compute] 50`,
		`axpy [train 0 compute] 40`,
		`solver+0x1a;solve(int);axpy [train 0 compute] 30`,
	})
	testkit.Equal(t, "idle time", describe(got, idle), []string{
		"<module>:9;step:3;idle: elsewhere [train 0] 600", "idle: synchronising [train 0] 400",
	})
	testkit.Equal(t, "start and length", []int64{got.TimeNanos, got.DurationNanos}, []int64{someTime, 1000})
	testkit.Equal(t, "comments", got.Comments, nil)
}

func TestEqualStacksOfProcessesMerge(t *testing.T) {
	out := newProfile(t)
	for i, rank := range []string{"0", "0", "1"} {
		p := newProcess(rank)
		for line := range i { // so that their ids differ
			stackOf(p, python(p.Name(p.Intern(fmt.Sprint(line))), 1))
		}
		out.Consume(&gpulog.Batch{Process: p, Work: []gpulog.Work{kernel(p, "k", stackOf(p, python("f", 2)), 5)}})
	}

	got := parse(t, out.Encode())
	testkit.Equal(t, "samples", describe(got, gpu), []string{"f:2;k [train 0 compute] 10", "f:2;k [train 1 compute] 5"})
	testkit.Equal(t, "locations", len(got.Location), 2)
}

func TestAStackMayComeABatchLate(t *testing.T) {
	out := newProfile(t)
	p := newProcess("")
	out.Consume(&gpulog.Batch{Process: p, Work: []gpulog.Work{kernel(p, "k", 1, 5), kernel(p, "never", 9, 7)}})
	testkit.Equal(t, "at first", describe(parse(t, out.Encode()), gpu)[0], "k [train compute] 5")

	stackOf(p, python("f", 2))
	out.Consume(&gpulog.Batch{Process: p, Work: []gpulog.Work{kernel(p, "never", 0, 1)}})
	testkit.Equal(t, "later", describe(parse(t, out.Encode()), gpu),
		[]string{"f:2;k [train compute] 5", "never [train compute] 8"})
	testkit.Equal(t, "totals", out.Totals(), pprof.Totals{All: 13, Stackless: 8})
}

func TestCommentsTellOfEstimatesAndLosses(t *testing.T) {
	out := newProfile(t)
	testkit.Check(t, new(files.Reader).Read(testkit.LightRecording(t), out))
	out.Consume(&gpulog.Batch{Process: newProcess(""), Losses: []gpulog.Loss{{Records: 3}}})

	got := parse(t, out.Encode())
	testkit.Contains(t, strings.Join(got.Comments, "\n"), "light timers", "may be missing: 3")
	testkit.Equal(t, "it has time", total(got, gpu) > int64(time.Millisecond), true)
}

func TestShortOfMemoryItShedsStacksAndThenNamesButNoTime(t *testing.T) {
	const kernels = 2000
	p := newProcess("")
	b := &gpulog.Batch{Process: p}
	for i := range uint32(kernels) {
		b.Work = append(b.Work, kernel(p, fmt.Sprint("k", i), stackOf(p, python("f", i)), int64(i+1)))
	}

	watch := testkit.WatchMemory(t, 4<<20)
	out := pprof.New()
	out.Consume(b)
	testkit.Equal(t, "within its part", quota.Held(quota.Queues) < 1<<20, true)
	testkit.Equal(t, "shed", watch.Shed(quota.Queues) > kernels/4, true)

	got := parse(t, out.Encode())
	testkit.Equal(t, "time", total(got, gpu), kernels*(kernels+1)/2)
	testkit.Contains(t, strings.Join(got.Comments, "\n"), "without its stacks", `shown as "other"`)
	testkit.Contains(t, "\n"+strings.Join(describe(got, gpu), "\n"), "\nf:1999;k1999 ", "\nk", "\nother ")

	out.Close()
	testkit.Equal(t, "held after the end", quota.Held(quota.Queues), 0)
}
