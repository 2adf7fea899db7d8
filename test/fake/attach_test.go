package fake

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// placeCopy copies a built library to a path, and returns that.
func placeCopy(t *testing.T, name string, path ...string) string {
	t.Helper()
	to := filepath.Join(path...)
	testkit.Check(t, os.MkdirAll(filepath.Dir(to), 0o755))
	testkit.Check(t, os.WriteFile(to, []byte(testkit.ReadFile(t, built(t, name))), 0o755))
	return to
}

// Each case has a CUPTI in its own place and in all later ones.
func TestCUPTISearchOrder(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	root := t.TempDir()
	cuptiIn := func(folder string) string { return placeCopy(t, cupti13, root, folder, "libcupti.so.13") }
	loaded := cuptiIn("loaded")
	named := cuptiIn("named")
	framework := placeCopy(t, emptyLibrary, root, "site-packages/torch/libtorch.so")
	runtime := placeCopy(t, emptyLibrary, root, "runtime/libcudart.so.13")
	driverOnly := "LD_LIBRARY_PATH=" + filepath.Dir(built(t, driver))

	places := []struct {
		name, cupti string
		load        string // a library that the program has loaded
		env         string
	}{
		{name: "already loaded", cupti: loaded, load: loaded},
		{name: "GPULOG_CUPTI", cupti: named, env: "GPULOG_CUPTI=" + named},
		{name: "a wheel", cupti: cuptiIn("site-packages/nvidia/cu13/lib"), load: framework},
		{name: "beside the runtime", cupti: cuptiIn("runtime"), load: runtime},
		{name: "the loader's path", cupti: cuptiIn("path"), env: driverOnly + ":" + filepath.Join(root, "path")},
		{name: "CUDA_HOME", cupti: cuptiIn("home/extras/CUPTI/lib64"), env: "CUDA_HOME=" + filepath.Join(root, "home")},
	}
	for i, place := range places {
		s := scenario{name: "which_cupti", env: []string{driverOnly}}
		for _, present := range places[i:] {
			s.args = append(s.args, strings.Fields(present.load)...)
			s.env = append(s.env, strings.Fields(present.env)...)
		}
		t.Run(place.name, func(t *testing.T) {
			r := s.run(t)
			testkit.Equal(t, "CUPTI", filepath.Clean(strings.TrimSpace(r.Stdout)), place.cupti)
			testkit.Equal(t, "launches", r.timed("empty"), 10)
		})
	}
}

// Both major versions are on the loader's path.
func TestCUPTIMatchesTheRuntimeOrTheDriver(t *testing.T) {
	fakesOnly(t)
	runtime12 := placeCopy(t, emptyLibrary, t.TempDir(), "libcudart.so.12")
	each(t, map[string]scenario{
		"runtime": {script: "cupti.version=28", args: []string{runtime12}},
		"driver":  {script: "cupti.version=28 driver.version=12090"},
	}, func(t *testing.T, s scenario) {
		s.name = "which_cupti"
		s.env = []string{"LD_LIBRARY_PATH=" + libraryPath(t) + ":" + filepath.Dir(built(t, cupti12))}
		r := s.run(t)
		testkit.Equal(t, "CUPTI", strings.TrimSpace(r.Stdout), built(t, cupti12))
		testkit.Equal(t, "launches", r.timed("empty"), 10)
	})
}

func TestVerifiedCUPTIVersions(t *testing.T) {
	each(t, map[string]string{"oldest": "18", "last of 12": "28", "first of 13": "130000", "newest": "130299"},
		func(t *testing.T, version string) {
			r := scenario{name: "ten_kernels", script: "cupti.version=" + version}.run(t)
			r.undisturbed(t)
			testkit.Equal(t, "launches", r.timed("empty"), 10)
		})
}

// reason is why the timers do not start.
type reason struct {
	script, env string
	capture     gpulog.Capture
	says        string
}

func checkTimersStayOff(t *testing.T, c reason) {
	r := scenario{name: "ten_kernels", script: c.script, env: strings.Fields(c.env)}.run(t)
	r.saidOnce(t, c.says)
	testkit.Equal(t, "capture", r.Capture, c.capture)
	testkit.Equal(t, "work", len(r.Work), 0)
}

func TestUnverifiedCUPTIIsRefused(t *testing.T) {
	unverified := func(version string) reason {
		return reason{script: "cupti.version=" + version, capture: gpulog.Unavailable, says: "has not been verified"}
	}
	each(t, map[string]reason{
		"too old":           unverified("17"),
		"between 12 and 13": unverified("29"),
		"a later minor":     unverified("130300"),
		"a later major":     unverified("140000"),
	}, checkTimersStayOff)
}

func TestTimersSayWhyTheyAreOff(t *testing.T) {
	each(t, map[string]reason{
		"no CUPTI":    {env: "GPULOG_CUPTI=/nowhere", capture: gpulog.Unavailable, says: "found no CUPTI"},
		"not a CUPTI": {env: "GPULOG_CUPTI=libm.so.6", capture: gpulog.Unavailable, says: "found no CUPTI"},
		"no privilege": {
			script:  "cuptiActivityEnable=35",
			capture: gpulog.Unavailable, says: "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES",
		},
		"no buffer callbacks": {
			script:  "cuptiActivityRegisterCallbacks=15",
			capture: gpulog.Unavailable, says: "CUPTI_ERROR_NOT_INITIALIZED",
		},
		"CUPTI is taken": {
			script:  "cuptiSubscribe=39",
			capture: gpulog.Yielded, says: "CUPTI",
		},
	}, checkTimersStayOff)
}

func TestTimersYieldToNVIDIAsTools(t *testing.T) {
	fakesOnly(t) // a real driver may act on these variables too
	tool := func(variable, name string) reason {
		return reason{env: variable + "=1", capture: gpulog.Yielded, says: name}
	}
	each(t, map[string]reason{
		"ncu":       tool("NV_COMPUTE_PROFILER_PERFWORKS_DIR", "Nsight Compute"),
		"nsys":      tool("NSYS_PROFILING_SESSION_ID", "Nsight Systems"),
		"sanitizer": tool("NV_SANITIZER_INJECTION_PORT_BASE", "compute-sanitizer"),
	}, checkTimersStayOff)
}

func TestInjectionWithNoFolderDoesNothing(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	testkit.MountTmpfs(t, "/dev/shm", 64)
	testkit.Equal(t, "output", testkit.Output(t, scenario{name: "ten_kernels"}.injected(t, "")), "")
	testkit.Equal(t, "folders", len(testkit.Must(os.ReadDir("/dev/shm"))(t)), 0)
}

func TestInjectionMakesAFolderThatIsNamed(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(testkit.MemoryDir(t), "absent")
	testkit.Output(t, scenario{name: "ten_kernels"}.injected(t, dir))
	e2e.Start(t, nil, "serve", "--no-device", "--dir", dir).AwaitSum(t, "gpu_kernel_launches_total", 10)
}

func TestInjectionStepsAsideOnceItsRunHasEnded(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(testkit.MemoryDir(t), "gpulog-run-1")
	output := testkit.Output(t, scenario{name: "ten_kernels"}.injected(t, dir+"/"))
	testkit.Equal(t, "messages", strings.Count(output, "has ended, so nothing is recorded"), 1)
	_, err := os.Stat(dir)
	testkit.Equal(t, "the folder is still absent", errors.Is(err, os.ErrNotExist), true)
}

// The program links one copy of the library, and the driver loads another.
func TestTwoCopiesShareOneLog(t *testing.T) {
	t.Parallel()
	second := testkit.File(t, "libgpulog.so", testkit.ReadFile(t, e2e.Library(t)))
	env := []string{"GPULOG_LIBRARY=" + second, "ASAN_OPTIONS=detect_odr_violation=0"}
	r := scenario{program: metered, name: "pause_and_resume", env: env}.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "launches", r.timed("empty"), 1+4)
}
