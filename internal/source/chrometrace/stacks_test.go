package chrometrace_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// script is a trace that a test writes. Its times are in microseconds.
type script struct {
	events      []string
	correlation int
	device      int
}

const (
	mainThread = iota + 1
	autogradThread
	otherThread
)

func (s *script) add(category, name string, thread, start, end int, args string) {
	const format = `{"ph":"X","cat":%q,"name":%q,"tid":%d,"ts":%d,"dur":%d,"args":{%s}}`
	s.events = append(s.events, fmt.Sprintf(format, category, name, thread, start, end-start, args))
}

func (s *script) python(thread, start, end int, name string) {
	s.add("python_function", name, thread, start, end, fmt.Sprintf(`"Python id":%d`, len(s.events)))
}

func (s *script) call(thread, start, end int, name string) {
	s.correlation++
	s.add("cuda_runtime", name, thread, start, end, fmt.Sprintf(`"correlation":%d`, s.correlation))
}

// work is that of the last call.
func (s *script) work(start, end int) {
	s.add("kernel", "k", 7, start, end, fmt.Sprintf(`"correlation":%d,"device":%d`, s.correlation, s.device))
}

// launch takes 5 µs, after which its kernel runs.
func (s *script) launch(thread, start, duration int) {
	s.call(thread, start, start+5, "cudaLaunchKernel")
	s.work(start+5, start+5+duration)
}

// try reads the events in no order.
func (s *script) try() (*testkit.Records, error) {
	events := slices.Clone(s.events)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	return read(strings.NewReader("[" + strings.Join(events, ",") + "]"))
}

// stacks returns that of each kernel, in the order of their launches.
func (s *script) stacks(t *testing.T) []string {
	got := testkit.Must(s.try())(t)
	slices.SortFunc(got.Work, func(a, b gpulog.Work) int { return int(a.Correlation) - int(b.Correlation) })
	var stacks []string
	for _, w := range got.Work {
		stacks = append(stacks, folded(got.Process, w.Stack, nameOf))
	}
	return stacks
}

func nameOf(f gpulog.Frame) string {
	if f.Code == gpulog.BackwardMark {
		return "MARK"
	}
	return f.Name
}

// folded returns a stack with its outermost frame first.
func folded(p *gpulog.Process, stack uint32, describe func(gpulog.Frame) string) string {
	var frames []string
	for frame := range p.Stack(stack) {
		frames = append(frames, describe(frame))
	}
	slices.Reverse(frames)
	return strings.Join(frames, ";")
}

// The trace is from an H200: a small Llama's forward pass, and the start of its backward pass.
func TestARealTraceAgreesWithPython(t *testing.T) {
	const path = "testdata/stacks.json.gz"
	type result struct {
		ByStack       map[string]int64
		Elapsed, Idle int64
	}
	var want result
	check := testkit.Command(nil, testkit.Program(t, "python3"), "testdata/by_stack.py", path)
	testkit.Check(t, json.Unmarshal([]byte(testkit.Output(t, check)), &want))

	records := &testkit.Records{}
	testkit.Check(t, new(files.Reader).Read(path, records))
	got := result{ByStack: map[string]int64{}, Elapsed: records.Elapsed[0].Nanoseconds}
	for _, w := range records.Work {
		got.ByStack[folded(records.Process, w.Stack, func(f gpulog.Frame) string { return f.File + " " + f.Name })] +=
			w.Duration()
	}
	for _, idle := range records.Idle {
		got.Idle += idle.Nanoseconds
	}
	testkit.Equal(t, "nanoseconds", got, want)
	testkit.Equal(t, "there are many stacks", len(want.ByStack) > 10, true)
	testkit.Equal(t, "the end of the stretch", records.Elapsed[0].End, records.Work[len(records.Work)-1].End)
}

func TestALaunchHasTheFramesOfItsThread(t *testing.T) {
	var s script
	s.python(mainThread, 0, 1000, "train.py(1): <module>")
	s.python(mainThread, 10, 500, "nn.Module: Block_2d_13")
	s.python(mainThread, 10, 500, "torch/nn/modules/module.py(1783): _call_impl")
	s.python(mainThread, 10, 500, "net.py(20): forward")
	s.python(mainThread, 20, 100, "net.py(3): forward") // of a base class, or of a custom function
	s.python(mainThread, 30, 90, "<built-in method conv2d of type object at 0x7f978bf3e180>")
	s.python(mainThread, 600, 2000, "a(1).py(7): outlasts_its_caller")
	s.python(otherThread, 0, 1000, "loader.py(1): prefetch")
	for _, start := range []int{40, 100, 500, 700, 1500} {
		s.launch(mainThread, start, 1)
	}
	s.launch(otherThread, 40, 1)

	testkit.Equal(t, "stacks", s.stacks(t), []string{
		"<module>;_call_impl;Block_2d.forward;forward",
		"<module>;_call_impl;Block_2d.forward",
		"<module>",
		"<module>;outlasts_its_caller",
		"",
		"prefetch",
	})
}

const runBackward = "<built-in method run_backward of torch._C._EngineBase object at 0x7f97a31b07e0>"

func TestABackwardPassHasTheStackOfItsCaller(t *testing.T) {
	var s script
	s.python(mainThread, 0, 1000, "train.py(1): step")
	s.python(mainThread, 100, 900, runBackward)
	s.python(autogradThread, 300, 500, "checkpoint.py(1): hook")
	s.python(autogradThread, 400, 490, runBackward)
	s.python(otherThread, 0, 1000, "loader.py(1): prefetch")
	for _, start := range []int{200, 310, 410, 950} {
		s.launch(autogradThread, start, 1)
	}
	s.launch(otherThread, 200, 1)
	testkit.Equal(t, "stacks", s.stacks(t), []string{"step;MARK", "step;MARK;hook", "step;MARK;hook", "", "prefetch"})

	s.python(otherThread, 150, 250, runBackward)
	testkit.Equal(t, "with two callers", s.stacks(t)[0], "MARK")
}

func TestFilesHaveNoHomeFolderAndFramesNoLine(t *testing.T) {
	for file, want := range map[string]string{
		"train.py":                 "own train.py",
		"./models/net.py":          "own models/net.py",
		"/home/ann/train.py":       "own train.py",
		"home/ann/train.py":        "own train.py",
		"../../ann/train.py":       "own train.py",
		`C:\Users\ann\train.py`:    "own train.py",
		"torch/nn/modules/conv.py": "installed torch/nn/modules/conv.py",
		"threading.py":             "standard threading.py",
		"concurrent/futures/a.py":  "standard concurrent/futures/a.py",
		"<frozen os>":              "standard <frozen os>",
		"<string>":                 "generated <string>",

		"/home/ann/.local/lib/python3.12/site-packages/rare/a.py": "installed rare/a.py",
		"/home/ann/conda/lib/python3.12/json/encoder.py":          "standard json/encoder.py",
		"/tmp/torchinductor_ann/ab/cabc.py":                       "generated cabc.py",
	} {
		var s script
		s.python(mainThread, 0, 100, file+"(12): f")
		s.launch(mainThread, 10, 1)
		got := testkit.Must(s.try())(t)
		describe := func(f gpulog.Frame) string { return fmt.Sprint(f.Code, " ", f.File, " ", f.Line) }
		testkit.Equal(t, file, folded(got.Process, got.Work[0].Stack, describe), want+" 0")
	}
}

func TestStacksPastTheLimitsAreCounted(t *testing.T) {
	const extra = 100
	var s script
	for i := range gpulog.MaxStacks - 1 + extra {
		s.python(mainThread, 10*i, 10*i+10, fmt.Sprintf("a.py(1): f%d", i))
		s.launch(mainThread, 10*i, 1)
	}
	got, err := s.try()
	testkit.Contains(t, fmt.Sprint(err), "the stacks are over their limits")
	testkit.Equal(t, "kernels", len(got.Work), gpulog.MaxStacks-1+extra)
	withStacks := slices.DeleteFunc(got.Work, func(w gpulog.Work) bool { return w.Stack == 0 })
	testkit.Near(t, "kernels with stacks", float64(len(withStacks)), gpulog.MaxStacks, 0.01)

	var deep script
	for i := range gpulog.MaxDepth - 1 + extra {
		deep.python(mainThread, i, 10000-i, "a.py(1): recurse")
	}
	deep.launch(mainThread, 5000, 1)
	_, err = deep.try()
	testkit.Contains(t, fmt.Sprint(err), fmt.Sprint(extra, " calls are left out"))
}

func TestHostEventsThatOutgrowTheMemory(t *testing.T) {
	const launches = 180000
	var s script
	for i := range launches {
		s.python(mainThread, 100*i, 100*i+50, fmt.Sprintf("a.py(1): f%d", i%7))
		s.launch(mainThread, 100*i+10, 1)
	}
	for i, stack := range s.stacks(t) {
		if want := fmt.Sprint("f", i%7); stack != want {
			t.Fatalf("launch %d has the stack %q, want %q", i, stack, want)
		}
	}

	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	got, err := s.try()
	testkit.Contains(t, fmt.Sprint(err), "stacks and idle time are left out", "set TMPDIR")
	testkit.Equal(t, "kernels with no temporary file", len(got.Work), launches)
}
