package commands

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// withFakeTriton runs Python code that can import the fake in testdata. The assembler is real.
func withFakeTriton(t *testing.T, code string, env []string, flags ...string) e2e.Result {
	t.Helper()
	ptxas := testkit.Program(t, filepath.Join(os.Getenv("CUDA13_HOME"), "bin", "ptxas"))
	own := []string{
		"TRITON_PTXAS_PATH=" + ptxas,
		"PYTHONPATH=" + testkit.Path("test", "commands", "testdata"),
		"PYTHONDONTWRITEBYTECODE=1",
	}
	command := []string{"--quiet", "--", testkit.Program(t, "python3"), "-c", code}
	return e2e.Run(t, append(own, env...), slices.Concat(flags, command)...)
}

func TestProbeTakesMatchingKernelsButNotWhileTheyAreTuned(t *testing.T) {
	const code = `
import importlib.util
assert importlib.util.find_spec("triton")
import triton
wanted = triton.CompiledKernel("the_softmax")
triton.tune(wanted.launch)
wanted.launch(1)
wanted.launch(2)
triton.CompiledKernel("other").launch(3)
print(len(triton.loaded))`

	testkit.Equal(t, "with the flag", withFakeTriton(t, code, nil, "--probe", "soft").Stdout,
		"the_softmax plain\nthe_softmax probed 1\nthe_softmax probed 2\nother plain 3\n3\n")
	testkit.Equal(t, "without", withFakeTriton(t, code, nil).Stdout,
		"the_softmax plain\nthe_softmax plain 1\nthe_softmax plain 2\nother plain 3\n2\n")
}

func TestAKernelThatCannotBeProbedRunsWithOneMessage(t *testing.T) {
	const serializedProduct = ".reg .b32 %r<4>; .reg .b64 %d; mov.u64 %d, %clock64; wgmma.fence.sync.aligned;" +
		"wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%r0, %r1, %r2, %r3}, %d, %d, 0, 1, 1;" +
		"wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; st.global.b32 [%d], %r3;"

	for kernel, why := range map[string]string{
		`"k", "setmaxnreg.inc.sync.aligned.u32 168;"`: "k runs without probes: it uses setmaxnreg",
		`"k", "teleport;"`:                            "k runs without probes: ptxas ended with status 255",
		`"k", "{"`:                                    "this brace is never closed",
		`"k", launch_cooperative_grid=True`:           "its launch is cooperative",
		`"k", "` + serializedProduct + `"`:            "too few registers for its wgmma",
		`"unloadable"`:                                "unloadable runs without probes: out of memory",
		`"unlaunchable"`:                              "unlaunchable runs without probes: Triton Error",
	} {
		code := "import triton\nk = triton.CompiledKernel(" + kernel + ")\nk.launch()\nk.launch()"
		r := withFakeTriton(t, code, nil, "--probe", ".")
		testkit.Equal(t, "plain launches of "+kernel, strings.Count(r.Stdout, " plain\n"), 2)
		testkit.Equal(t, "messages about "+kernel, strings.Count(r.Stderr, "without probes"), 1)
		testkit.Contains(t, r.Stderr, why, "no kernel was probed")
	}
}

func TestAProgramsOwnErrorReachesItUnderProbe(t *testing.T) {
	const code = `
import triton
k = triton.CompiledKernel("k")
try:
    k.launch(blocks=-1)
except RuntimeError as error:
    print(error)
k.launch()`
	r := withFakeTriton(t, code, nil, "--probe", ".")
	testkit.Equal(t, "output", r.Stdout, "Triton Error [CUDA]: invalid argument\nk probed\n")
}

func TestProbeStepsAsideForAnotherTriton(t *testing.T) {
	const code = "import triton\ntriton.CompiledKernel('k').launch()"
	r := withFakeTriton(t, code, []string{"TRITON_IS_ANOTHER_VERSION=1"}, "--probe", ".")
	testkit.Equal(t, "output", r.Stdout, "k plain\n")
	testkit.Contains(t, r.Stderr, "Triton's kernels run without probes")
}

func TestProbeLeavesPythonAsItWas(t *testing.T) {
	const code = "import sys\nprint(sys.path, getattr(sys.modules.get('sitecustomize'), '__file__', None))"
	own := filepath.Dir(testkit.File(t, "sitecustomize.py", "print('mine')"))
	for _, path := range []string{"", own} {
		env := []string{"PYTHONPATH=" + path}
		dir := t.TempDir()
		probed := withFakeTriton(t, code, env, "--probe", ".", "--dir", dir)
		testkit.Equal(t, "output", probed.Stdout, withFakeTriton(t, code, env).Stdout)
		testkit.Equal(t, "Python complains", strings.Contains(probed.Stderr, "sitecustomize"), false)
		testkit.Equal(t, "folders left", len(testkit.Must(filepath.Glob(dir+"/python*"))(t)), 0)
	}
}

func TestProbeRefusesAWrongPattern(t *testing.T) {
	fails(t, 2, "missing argument to repetition", "run", "--probe", "*", "true")
}
