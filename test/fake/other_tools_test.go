package fake

import (
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// realCUPTI12 returns NVIDIA's own library. As a second copy it needs no real driver, since it never calls one.
func realCUPTI12(t *testing.T) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(toolkit(t, "CUDA12_HOME"), "targets", "*", "lib", "libcupti.so.12"))
	return only(t, "CUPTIs", paths)
}

// buildNow builds a target that only one test needs, and returns its path.
func buildNow(t *testing.T, b target) string {
	t.Helper()
	built(t, driver)
	testkit.Check(t, b.build(testkit.Program(t, "gcc")))
	return scratch(b.output)
}

func TestGuestsWithACopyOfCUPTI(t *testing.T) {
	fakesOnly(t)
	both := reports{"kernels": 10, "callbacks": 10, "kernels of the linked profiler": 10}
	each(t, map[string]guest{
		"loaded later": {name: "copy_loaded_later", want: both},
		"loaded first": {name: "copy_loaded_first", want: both},
		"loaded again": {name: "copy_loaded_again", want: both},
		"unused":       {name: "copy_left_unused", want: reports{"it is of CUDA 12": 1}},
		"NVTX":         {name: "copy_used_for_nvtx", want: reports{"NVTX will load CUPTI": 1}},
	}, func(t *testing.T, g guest) {
		g.args = []string{realCUPTI12(t)}
		s := g.linked(t)
		s.env = []string{"ASAN_OPTIONS=detect_leaks=0"} // NVIDIA's library leaks when it is unloaded
		g.checkShared(t, s.run(t))
	})
}

func TestGuestWithACopyOfCUPTIUnderLightTimers(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	s := scenario{program: profiled, name: "copy_used_twice", args: []string{realCUPTI12(t)}}
	s.env = []string{"GPULOG_MODE=light"}
	r := s.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "the guest's reports", r.reports,
		reports{"kernels": 10, "callbacks": 10, "kernels of the linked profiler": 10})
	testkit.Equal(t, "our launches", r.launches()["empty"], 40)
}

func TestGuestThatLinksACopyOfCUPTI(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	cupti := realCUPTI12(t)
	library := buildNow(t, target{
		output:  "libprofiler12.so",
		sources: []string{"program/profiled/profiler.c", "program/profiled/recording_guests.c"},
		links:   []string{driver},
		flags:   []string{"-shared", cupti, "-Xlinker", "-rpath=" + filepath.Dir(cupti)},
	})
	recordingGuest.checkShared(t, scenario{name: "later", args: []string{library, recordingGuest.name}}.run(t))
}

func TestStaticallyLinkedCUPTI(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	library := buildNow(t, target{
		output: "libstatic.so", sources: []string{"program/static_cupti/library.c"}, flags: []string{"-shared"},
	})
	loadedFirst := scenario{name: "which_cupti", args: []string{library}}

	t.Run("loaded first", func(t *testing.T) {
		r := loadedFirst.run(t)
		r.saidOnce(t, library+" has a statically linked CUPTI", "timers are off")
		testkit.Equal(t, "capture", r.Capture, gpulog.Yielded)
		testkit.Equal(t, "CUPTIs that were loaded", r.Stdout, "")
	})
	t.Run("overruled", func(t *testing.T) {
		s := loadedFirst
		s.env = []string{"GPULOG_CUPTI=" + built(t, cupti13)}
		testkit.Equal(t, "launches", s.run(t).timed("empty"), 10)
	})
	t.Run("loaded later", func(t *testing.T) {
		r := scenario{name: "later", args: []string{library, "beside_static_cupti"}}.run(t)
		r.saidOnce(t, library+" has a statically linked CUPTI", "GPULOG_TIMERS=off")
		testkit.Equal(t, "launches", r.timed("empty"), 10)
	})
}

// The driver switches core dumps off once CUPTI has had a client, so it must not even be loaded.
func TestCoreDumpsKeepCUPTIAway(t *testing.T) {
	fakesOnly(t)
	each(t, map[string]string{
		"on a fault": "CUDA_ENABLE_COREDUMP_ON_EXCEPTION",
		"on demand":  "CUDA_ENABLE_USER_TRIGGERED_COREDUMP",
	}, func(t *testing.T, variable string) {
		r := scenario{name: "which_cupti", env: []string{variable + "=1"}}.run(t)
		r.saidOnce(t, "timers are off", variable)
		testkit.Equal(t, "capture", r.Capture, gpulog.Yielded)
		testkit.Equal(t, "CUPTIs that were loaded", r.Stdout, "")

		scenario{name: "ten_kernels", env: []string{variable + "=0"}}.run(t).undisturbed(t)
	})
}

// An injection that reports success is enough to keep the driver from writing a dump.
func TestInjectionReportsFailureForCoreDumps(t *testing.T) {
	fakesOnly(t)
	type outcome struct {
		env     []string
		success int64
	}
	const dumps = "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1"
	each(t, map[string]outcome{
		"no dumps":            {success: 1},
		"dumps":               {env: []string{dumps}},
		"dumps and no timers": {env: []string{dumps, "GPULOG_TIMERS=off"}},
	}, func(t *testing.T, want outcome) {
		r := scenario{name: "result_of_injection", env: want.env}.run(t)
		testkit.Equal(t, "reports", r.reports, reports{"success": want.success})
	})
}

func TestProgramThatSwitchesCoreDumpsOn(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	t.Run("by a call that it links to", func(t *testing.T) {
		const program = "dumping"
		buildNow(t, target{
			output: program, sources: []string{"program/*.c", "program/dumping/*.c"},
			links: []string{driver}, flags: []string{"-rdynamic"},
		})
		r := scenario{program: program, name: "core_dumps"}.run(t)
		r.saidOnce(t, "timers are off", "cuCoredumpSetAttribute")
		testkit.Equal(t, "capture", r.Capture, gpulog.Yielded)
	})
	t.Run("too late", func(t *testing.T) {
		scenario{name: "core_dumps_by_dlsym", args: []string{"1"}}.run(t).saidOnce(t, "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1")
		scenario{name: "core_dumps_by_dlsym", args: []string{"0"}}.run(t).undisturbed(t)
	})
}
