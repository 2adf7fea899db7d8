package fake

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/fakes"
)

// What the build makes, as paths for built.
const (
	driver  = fakes.Driver
	nvml    = fakes.NVML
	cupti12 = fakes.CUPTI12
	cupti13 = fakes.CUPTI13

	plain    = fakes.Plain // a program that links only the driver
	profiled = "profiled"  // one that links CUPTI too
	metered  = "metered"   // one that links libgpulog too

	profiler     = "libprofiler.so" // the scenarios of profiled, for plain to load later
	emptyLibrary = "libempty.so"
)

func builder(compiler string) fakes.Builder {
	b := fakes.Builder{Dir: scratch(""), Compiler: compiler}
	if *sanitizer != "" {
		b.Flags = sanitizerFlags(*sanitizer)
	}
	return b
}

// target is a [fakes.Target] that only one test needs.
type target struct {
	output  string
	sources []string
	links   []string
	flags   []string
}

func (b target) build(compiler string) error {
	return builder(compiler).Build(fakes.Target{Output: b.output, Sources: b.sources, Links: b.links, Flags: b.flags})
}

func buildAll(compiler, libgpulog string) error {
	b := builder(compiler)
	if err := b.BuildFakes(); err != nil {
		return err
	}

	withLibgpulog := fakes.Program(metered, driver)
	withLibgpulog.Flags = append(withLibgpulog.Flags,
		"-I"+testkit.Path("gpulog", "include"), libgpulog, "-Xlinker", "-rpath="+filepath.Dir(libgpulog))
	return b.Build(
		withLibgpulog,
		fakes.Program(profiled, cupti13, driver),
		fakes.Target{
			Output:  profiler,
			Sources: []string{"program/profiled/profiler.c", "program/profiled/*_guests.c"},
			Links:   []string{cupti13, driver},
			Flags:   []string{"-shared"},
		},
		fakes.Target{Output: emptyLibrary, Flags: []string{"-shared", "-xc", os.DevNull}},
	)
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
