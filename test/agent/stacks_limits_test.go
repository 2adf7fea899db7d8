package agent

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestAChildHasStacksOfItsOwn(t *testing.T) {
	t.Parallel()
	for _, version := range pythonVersions {
		w := plainWalker.run(t, []string{"PYTHONWARNINGS=ignore"}, python(t, version), source("stacks/fork.py"))
		testkit.Equal(t, "before it starts", w.labelled(t, "before the child starts")[0].ID, 0)
		testkit.Equal(t, "its stack", w.functions(t, "child"), "<module> launch check")
		w.compareWithPython(t, version)
	}
}

func TestStacksThatFindNoRoomAreCountedOnce(t *testing.T) {
	t.Parallel()
	w := walkers[1].run(t, nil, python(t, "3.12"), source("stacks/full.py"))
	testkit.Equal(t, "an early stack", w.functions(t, "first"), "<module> launch")
	lost := w.Lost(gpulog.DictionaryFull)
	testkit.Equal(t, "some were lost", lost >= 70000-gpulog.MaxStacks, true)
	// The cache may forget a stack between its two launches.
	testkit.Near(t, "lost stacks", float64(lost), float64(w.labelled(t, "launches without a stack")[0].ID)/2, 0.01)
	testkit.Equal(t, "warnings in "+w.stderr, strings.Count(w.stderr, "no room for more"), 1)
}

func (w walk) checkNoStacks(t *testing.T, message string) {
	t.Helper()
	testkit.Equal(t, "there were launches", len(w.sightings) > 0, true)
	for _, seen := range w.sightings {
		testkit.Equal(t, seen.Label, seen.ID, 0)
	}
	testkit.Equal(t, "standard error", w.stderr, message)
}

func refusal(what string) string {
	return "gpulog: launches get no stacks, which need an ordinary build of CPython 3.10 to 3.14: this is " + what + "\n"
}

func TestStacksCanBeSwitchedOff(t *testing.T) {
	t.Parallel()
	off := []string{"GPULOG_STACKS=0"}
	plainWalker.run(t, off, python(t, "3.12"), source("stacks/backward.py")).checkNoStacks(t, "")
	plainWalker.run(t, off, nativeProgram(t, plainWalker)).checkNoStacks(t, "")
}

func TestAFreeThreadedPythonIsRefused(t *testing.T) {
	t.Parallel()
	w := plainWalker.run(t, nil, python(t, "3.14t"), source("stacks/backward.py"))
	w.checkNoStacks(t, refusal("a free-threaded build"))
}

func TestOtherPythonsAreRefused(t *testing.T) {
	t.Parallel()
	const otherVersion = "another version, or a pre-release"
	for flags, want := range map[string]string{
		`-DTEXT="3.9.20"`:                                  otherVersion,
		`-DTEXT="3.10.0rc1"`:                               otherVersion,
		`-DTEXT="" -DNUMBER=0x030e00b1`:                    otherVersion,
		`-DTEXT="" -DNUMBER=0x030f00f0`:                    otherVersion,
		`-DTEXT="" -DNUMBER=0x030c00f0`:                    "a build with another layout",
		`-DTEXT="3.10.4+" -DFUNCTION=_Py_NegativeRefcount`: "a debug build",
		`-DTEXT="3.10.4+" -DFUNCTION=PyPy_IsInitialized`:   "PyPy",
	} {
		links := append(testkit.LinkTo(testkit.Must(plainWalker.path())(t)), "-rdynamic")
		program := compile(t, "stacks/other_python.c", "python", append(links, strings.Fields(flags)...)...)
		plainWalker.run(t, nil, program).checkNoStacks(t, refusal(want))
	}
}

func TestAPythonThatIsLoadedPrivately(t *testing.T) {
	t.Parallel()
	links := testkit.LinkTo(testkit.Must(plainWalker.path())(t))
	program := compile(t, "stacks/embedding.c", "embedding", append(links, "-O0")...)
	for _, version := range pythonVersions {
		shared := tool(t, "python"+version, "lib", "libpython"+version+".so")
		w := plainWalker.run(t, []string{"PYTHONHOME=" + filepath.Dir(filepath.Dir(shared))}, program, shared)
		testkit.Equal(t, version, w.functions(t, "inside"), "<module> step")
		testkit.Contains(t, w.functions(t, "before"), "main launch")
		testkit.Contains(t, w.functions(t, "between calls"), "main launch")
	}
}

func TestAThreadWithoutPythonHasNativeCallersAndIsNotTheHost(t *testing.T) {
	t.Parallel()
	w := plainWalker.run(t, nil, python(t, "3.12"), source("stacks/other_thread.py"))
	testkit.Equal(t, "its caller", w.innermost(t, "native").File, "libc.so.6")
	testkit.Equal(t, "the host", w.functions(t, "host"), "<module>")
}
