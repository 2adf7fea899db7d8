package agent

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// nativeProgram builds testdata/stacks/native.c for a walker.
func nativeProgram(t *testing.T, w walker, flags ...string) string {
	t.Helper()
	folder := t.TempDir()
	build := func(name, output string, flags ...string) string {
		path := filepath.Join(folder, output)
		arguments := append([]string{"-pthread", "-o", path, source(name)}, flags...)
		testkit.Output(t, exec.Command(cmp.Or(os.Getenv("CC"), "cc"), arguments...))
		return path
	}
	driver := build("stacks/driver.c", "libcuda.so.1", "-shared", "-fPIC")
	links := append(testkit.LinkTo(testkit.Must(w.path())(t)), driver)
	return build("stacks/native.c", "native", slices.Concat(w.flags, flags, links)...)
}

// namesIn returns those of a stack's functions that are in one file, the innermost first.
func (w walk) namesIn(file string, id uint32) string {
	var names []string
	for _, frame := range w.stack(id) {
		if frame.File == file && frame.Code == gpulog.NativeCode {
			names = append(names, frame.Name)
		}
	}
	return strings.Join(names, " ")
}

func (w walk) checkNativeStacks(t *testing.T) {
	t.Helper()
	testkit.Equal(t, "standard error", w.stderr, "")
	for label, want := range map[string]string{
		"left":   "launch fixed variable realigned left main",
		"right":  "launch fixed variable right main",
		"thread": "launch fixed variable worker",
		"deep":   "launch" + strings.Repeat(" recurse", mostFrames-1),
	} {
		for _, seen := range w.labelled(t, label) {
			if got := w.namesIn("native", seen.ID); !strings.HasPrefix(got, want) || w.stack(seen.ID)[0].Name != "launch" {
				t.Fatalf("%s: got %v, want %s", label, w.stack(seen.ID), want)
			}
		}
	}
}

func TestNativeStacks(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"optimised":      {"-O2", "-fexceptions"},
		"frame pointers": {"-O2", "-fno-omit-frame-pointer"},
		"fixed address":  {"-O0", "-no-pie"},
	} {
		t.Run(name, func(t *testing.T) {
			w := plainWalker.run(t, nil, nativeProgram(t, plainWalker, flags...))
			w.checkNativeStacks(t)
			for _, seen := range slices.Concat(w.labelled(t, "left"), w.labelled(t, "thread")) {
				testkit.Equal(t, "the depth beside libc's", len(w.stack(seen.ID)), seen.Depth)
			}
			testkit.Equal(t, "in a signal handler", w.namesIn("native", w.labelled(t, "handler")[0].ID), "launch handler")
			testkit.Equal(t, "the stack of a fiber", w.labelled(t, "fiber")[0].ID, 0)
		})
	}
}

func TestNativeStacksUnderSanitizers(t *testing.T) {
	t.Parallel()
	for _, w := range walkers[1:] {
		t.Run(w.name, func(t *testing.T) {
			w.run(t, nil, nativeProgram(t, w, "-O2")).checkNativeStacks(t)
		})
	}
}

func TestAStrippedProgramHasOffsets(t *testing.T) {
	t.Parallel()
	program := nativeProgram(t, plainWalker, "-O2")
	stripped := filepath.Join(t.TempDir(), "native")
	testkit.Output(t, exec.Command("strip", "-o", stripped, program))

	w := plainWalker.run(t, nil, stripped)
	offsets := strings.Fields(w.namesIn("native", w.labelled(t, "thread")[0].ID))
	found := testkit.Output(t, exec.Command("addr2line", append([]string{"-f", "-e", program}, offsets...)...))
	names := regexp.MustCompile(`(?m)^\w+$`).FindAllString(found, -1)
	testkit.Equal(t, "the functions at those offsets", names, []string{"launch", "fixed", "variable", "worker"})
}

func TestLibrariesThatAreUnloadedOrReplacedGetNoFalseNames(t *testing.T) {
	t.Parallel()
	plugin := func(name string) string {
		return compile(t, "stacks/plugin.c", "plugin.so", "-shared", "-fPIC", "-Wl,--build-id", "-DNAME="+name)
	}
	replaced := plugin("loaded")
	testkit.Check(t, os.Rename(plugin("latest"), replaced+".new"))

	w := plainWalker.run(t, nil, nativeProgram(t, plainWalker), plugin("former"), plugin("latter"), replaced)
	var got []string
	for _, seen := range w.labelled(t, "plugin") {
		got = append(got, regexp.MustCompile(`0x\w+`).ReplaceAllString(w.namesIn("plugin.so", seen.ID), "offset"))
	}
	testkit.Equal(t, "frames", slices.Compact(got), []string{"former enter", "latter enter", "offset offset"})
}

func TestLearningNativeStacksHasATimeBudget(t *testing.T) {
	t.Parallel()
	links := testkit.LinkTo(testkit.Must(plainWalker.path())(t))
	w := plainWalker.run(t, nil, compile(t, "stacks/slow_disk.c", "slow", append(links, "-O0")...))
	testkit.Equal(t, "a new stack, once the time is spent", w.labelled(t, "spent")[0].ID, 0)
	testkit.Equal(t, "lost stacks", w.Lost(gpulog.DictionaryFull), 2)
	testkit.Equal(t, "warnings in "+w.stderr, strings.Count(w.stderr, "too much time"), 1)
	for _, label := range []string{"first", "known", "repaid"} {
		testkit.Equal(t, label, w.innermost(t, label).Name, "launch")
	}
}

func TestNativeStacksOnArm64(t *testing.T) {
	const machine = "aarch64-conda-linux-gnu"
	t.Setenv("CC", tool(t, "release", "bin", machine+"-gcc"))
	emulator := testkit.Program(t, "qemu-aarch64")
	system := tool(t, "release", machine, "sysroot")
	arm64 := newWalker("arm64", "")
	for _, signing := range []string{"none", "pac-ret"} {
		program := nativeProgram(t, arm64, "-O2", "-mbranch-protection="+signing, "-ldl")
		arm64.run(t, nil, emulator, "-L", system, program).checkNativeStacks(t)
	}
}
