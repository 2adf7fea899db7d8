package fake

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// What the build makes, as paths for built. Each CUPTI has a folder to itself, so that a test can
// keep it off the loader's path.
const (
	machine = "driver/libfakemachine.so"
	driver  = "driver/libcuda.so.1"
	nvml    = "driver/libnvidia-ml.so.1"
	cupti12 = "cupti12/libcupti.so.12"
	cupti13 = "cupti13/libcupti.so.13"

	plain    = "plain"    // a program that links only the driver
	profiled = "profiled" // one that links CUPTI too
	metered  = "metered"  // one that links libgpulog too

	profiler     = "libprofiler.so" // the scenarios of profiled, for plain to load later
	emptyLibrary = "libempty.so"
)

// target is one run of the compiler.
type target struct {
	output  string
	sources []string // patterns in this folder
	except  string   // a source to leave out
	links   []string // earlier targets
	flags   []string
}

// stages returns the targets. Each needs only those of earlier stages.
func stages(libgpulog string) [][]target {
	// -Bsymbolic keeps a fake's calls to itself away from the hooks that libgpulog puts on its symbols.
	fake := func(output string) []string {
		return []string{"-shared", "-fvisibility=hidden", "-Wl,-Bsymbolic,-z,nodelete,-soname," + filepath.Base(output),
			"-Wl,--disable-new-dtags,-rpath," + filepath.Dir(scratch(machine))}
	}
	program := []string{"-rdynamic", "-Wl,-z,now"}
	withLibgpulog := []string{"-I" + testkit.Path("gpulog", "include"), libgpulog,
		"-Xlinker", "-rpath=" + filepath.Dir(libgpulog)}
	const common = "program/*.c"

	return [][]target{{
		{output: machine, sources: []string{"machine/*.c"}, flags: fake(machine)},
		{output: emptyLibrary, flags: []string{"-shared", "-xc", os.DevNull}},
	}, {
		{output: driver, sources: []string{"driver/*.c"}, links: []string{machine}, flags: fake(driver)},
		{output: nvml, sources: []string{"nvml/*.c"}, links: []string{machine}, flags: fake(nvml)},
	}, {
		{output: cupti13, sources: []string{"cupti/*.c"}, links: []string{driver, machine}, flags: fake(cupti13)},
		{output: cupti12, sources: []string{"cupti/*.c"}, except: "second_interface.c",
			links: []string{driver, machine}, flags: fake(cupti12)},
		{output: plain, sources: []string{common, "program/plain/*.c"}, links: []string{driver}, flags: program},
		{output: metered, sources: []string{common, "program/metered/*.c"}, links: []string{driver},
			flags: slices.Concat(program, withLibgpulog)},
	}, {
		{output: profiled, sources: []string{common, "program/profiled/*.c"}, links: []string{cupti13, driver},
			flags: program},
		{output: profiler, sources: []string{"program/profiled/profiler.c", "program/profiled/*_guests.c"},
			links: []string{cupti13, driver}, flags: []string{"-shared"}},
	}}
}

// compilerFlags returns the flags for all C here. The fakes ignore many parameters of the real functions.
func compilerFlags() []string {
	flags := []string{"-std=gnu11", "-D_GNU_SOURCE", "-fPIC", "-pthread", "-Wall", "-Wextra", "-Wno-unused-parameter"}
	if testkit.InCI() {
		flags = append(flags, "-Werror")
	}
	if *sanitizer != "" {
		flags = append(flags, sanitizerFlags(*sanitizer)...)
	}
	return flags
}

func (b target) build(compiler string) error {
	args := append(compilerFlags(), "-o", scratch(b.output))
	for _, pattern := range b.sources {
		sources, _ := filepath.Glob(testkit.Path("test", "fake", pattern))
		sources = slices.DeleteFunc(sources, func(path string) bool { return filepath.Base(path) == b.except })
		args = append(args, sources...)
	}
	for _, name := range b.links {
		args = append(args, scratch(name))
	}
	args = slices.Concat(args, b.flags, []string{"-ldl"})

	if err := os.MkdirAll(filepath.Dir(scratch(b.output)), 0o755); err != nil {
		return err
	}
	if output, err := exec.Command(compiler, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", b.output, err, output)
	}
	return nil
}

func buildAll(compiler, libgpulog string) error {
	for _, stage := range stages(libgpulog) {
		failures := make([]error, len(stage))
		var running sync.WaitGroup
		for i, b := range stage {
			running.Go(func() { failures[i] = b.build(compiler) })
		}
		running.Wait()
		if err := errors.Join(failures...); err != nil {
			return err
		}
	}
	return nil
}

func scratch(name string) string { return filepath.Join(e2e.Scratch, "fake", name) }

var (
	buildOnce  sync.Once
	buildError error
)

// built returns the path of a target. The first call builds them all.
func built(t *testing.T, name string) string {
	t.Helper()
	compiler := testkit.Program(t, "gcc")
	libgpulog := e2e.Library(t)
	buildOnce.Do(func() { buildError = buildAll(compiler, libgpulog) })
	testkit.Check(t, buildError)
	return scratch(name)
}
