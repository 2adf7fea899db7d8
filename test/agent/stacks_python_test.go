package agent

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

var pythonVersions = []string{"3.10", "3.11", "3.12", "3.13", "3.14"}

func python(t *testing.T, version string) string { return tool(t, "python"+version, "bin", "python") }

// onEachPython runs a script of testdata/stacks on each version, with and without sanitizers.
func onEachPython(t *testing.T, script string, check func(*testing.T, walk)) {
	t.Parallel()
	for _, version := range pythonVersions {
		for _, walker := range walkers {
			t.Run(version+"/"+walker.name, func(t *testing.T) {
				t.Parallel()
				result := walker.run(t, nil, python(t, version), source("stacks/"+script))
				testkit.Equal(t, "standard error", result.stderr, "")
				result.compareWithPython(t, version)
				check(t, result)
			})
		}
	}
}

// compareWithPython checks each sighting that has Python's own frames beside it.
func (w walk) compareWithPython(t *testing.T, version string) {
	t.Helper()
	for _, seen := range w.sightings {
		if seen.Frames == nil {
			continue
		}
		got := w.stack(seen.ID)
		want := seen.Frames[:min(len(seen.Frames), mostFrames)]
		if len(got) != len(want) {
			t.Fatalf("%s: got %v, want %v", seen.Label, got, want)
		}
		for i, frame := range got {
			// Python 3.10 itself does not know a method's class.
			sameName := frame.Name == want[i].Name || version == "3.10" && strings.HasSuffix(frame.Name, "."+want[i].Name)
			sameFile := strings.HasSuffix("/"+want[i].File, "/"+frame.File)
			if !sameName || !sameFile || frame.Line != want[i].Line {
				t.Fatalf("%s: frame %d is %v, want %v", seen.Label, i, frame, want[i])
			}
		}
	}
}

func TestPythonLayoutsAgreeWithTheRealHeaders(t *testing.T) {
	t.Parallel()
	for _, machine := range []string{"x86_64", "aarch64"} {
		for _, version := range pythonVersions {
			t.Run(machine+"/"+version, func(t *testing.T) {
				compiler := tool(t, "release", "bin", machine+"-conda-linux-gnu-gcc")
				headers := tool(t, "python"+version, "include", "python"+version)
				check := exec.Command(compiler, "-O2", "-c", "-o", "/dev/null", "-I"+agentFolder, "-I"+headers,
					source("stacks/layouts.c"))
				testkit.Equal(t, "what the compiler says", testkit.Output(t, check), "")
			})
		}
	}
}

func TestOwnPythonStacksAgreeWithTraceback(t *testing.T) {
	onEachPython(t, "own_stacks.py", func(t *testing.T, w walk) {
		for _, label := range []string{"coroutine", "thrown into a generator", "collected", "in a tracer", "imported"} {
			w.labelled(t, label)
		}
		testkit.Equal(t, "checks of code that is made again", len(w.labelled(t, "made again")), 4*200)
		testkit.Equal(t, "lost", w.Lost(), 0)
	})
}

func TestTheHostIsReadFromAnotherThread(t *testing.T) {
	onEachPython(t, "host.py", func(t *testing.T, w walk) {
		for _, label := range []string{"before any launch", "in a generator", "deep", "another host"} {
			w.labelled(t, label)
		}
		for _, seen := range w.labelled(t, "ended") {
			testkit.Equal(t, "the stack of a host that has ended", seen.ID, 0)
		}
	})
}

func TestAHostThatRacesGivesNoFalseFrames(t *testing.T) {
	onEachPython(t, "racing.py", func(t *testing.T, w walk) {
		generated := 0
		for _, seen := range w.labelled(t, "seen") {
			stack := w.stack(seen.ID)
			if root := stack[len(stack)-1]; root.File != "racing.py" && root.File != "threading.py" {
				t.Errorf("outer frames are missing from %v", stack)
			}
			for _, frame := range stack {
				if !couldBeInRace(frame) {
					t.Errorf("%v is false, in %v", frame, stack)
				}
				if frame.Code == gpulog.GeneratedCode {
					generated++
				}
			}
		}
		testkit.Equal(t, "generated code was seen", generated > 0, true)
	})
}

func TestCodeThatIsFreedIsNotDescribed(t *testing.T) {
	onEachPython(t, "freed.py", func(t *testing.T, w walk) {
		for _, label := range []string{"last in a list of free blocks", "before another free block"} {
			testkit.Equal(t, label, w.functions(t, label), "<module>")
		}
		testkit.Equal(t, "in use", w.functions(t, "in use"), "<module> wait")
	})
}

func couldBeInRace(frame gpulog.Frame) bool {
	if frame.Code == gpulog.StandardCode {
		return true
	}
	if frame.Code == gpulog.OwnCode {
		functions := []string{"<module>", "<listcomp>", "work", "descend", "numbers", "linger"}
		return frame.File == "racing.py" && slices.Contains(functions, frame.Name)
	}
	number := strings.TrimSuffix(strings.TrimPrefix(frame.File, "<made"), ">")
	onItsLine := frame.Line == 0 || fmt.Sprint(frame.Line) == number
	named := strings.HasPrefix(frame.Name, "made"+number+"_") || frame.Name == "<listcomp>"
	return frame.Name == "<module>" || named && onItsLine
}

func TestBackwardPassesHaveTheStackOfTheirCaller(t *testing.T) {
	onEachPython(t, "backward.py", func(t *testing.T, w walk) {
		for label, want := range map[string]string{
			"kernel":                        "<module> first _engine_run_backward [backward]",
			"next pass":                     "<module> second _engine_run_backward [backward]",
			"no launch since the last pass": "<module> only_backward _engine_run_backward [backward]",
			"hook":                          "<module> first _engine_run_backward [backward] hook",
			"host":                          "<module> first _engine_run_backward",
			"another thread launched":       "<module> second _engine_run_backward [backward] hook_that_waits_for_a_fetcher",
			"no caller":                     "[backward]",
		} {
			testkit.Equal(t, label, w.functions(t, label), want)
		}
		mark := w.stack(w.labelled(t, "kernel")[0].ID)[0]
		testkit.Equal(t, "the mark", mark.Code, gpulog.BackwardMark)
	})
}

func TestPythonShutsDownAroundALaunchingThread(t *testing.T) {
	onEachPython(t, "shutdown.py", func(t *testing.T, w walk) {
		testkit.Equal(t, "the stack of a thread whose state is freed", w.labelled(t, "late")[0].ID, 0)
	})
}

func TestPythonShutsDownInTheMiddleOfAWalk(t *testing.T) {
	onEachPython(t, "descheduled.py", func(t *testing.T, w walk) {
		held := w.labelled(t, "held")
		testkit.Equal(t, "launches that ended", len(held), 16)
		for _, seen := range held {
			if stack := w.stack(seen.ID); len(stack) > 0 {
				testkit.Equal(t, "the function in "+stack[0].File, stack[0].Name,
					strings.NewReplacer("made", "launch", ".py", "").Replace(stack[0].File))
			}
		}
	})
}
