package fake

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/library"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

var (
	onGPU     = flag.Bool("gpu", false, "use the real driver, CUPTI and NVML, and skip the tests that script the fakes")
	idleGPU   = flag.Bool("idle-gpu", false, "with -gpu: nothing else uses the GPU, so estimates must be near the truth")
	sanitizer = flag.String("sanitizer", "", "build the fakes and the programs with -fsanitize= this")
	sanitize  = flag.Bool("sanitize", testkit.InCI(), "also run all tests under the sanitizers")
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them can run at once than there are cores.
	_ = flag.Set("test.parallel", "6")
	_ = os.Unsetenv("FAKE_SCRIPT")
	_ = os.Unsetenv("FAKE_SCRIPT_FILE")
	e2e.Main(m)
}

// TestUnderSanitizers runs this test binary again, with the library, the fakes and the programs all instrumented.
func TestUnderSanitizers(t *testing.T) {
	if !*sanitize || *onGPU {
		t.Skip("it needs -sanitize, or GPU_EXPORTER_CI")
	}
	for _, name := range []string{"address,undefined", "thread"} {
		t.Run(strings.ReplaceAll(name, ",", "-"), func(t *testing.T) {
			instrumented := filepath.Join(t.TempDir(), library.Name)
			testkit.Check(t, library.Build(instrumented, sanitizerFlags(name)...))

			tests := exec.Command(testkit.Must(os.Executable())(t), "-sanitize=false", "-sanitizer="+name)
			tests.Env = append(os.Environ(),
				"GPU_EXPORTER_BINARY="+e2e.Binary(t),
				"GPU_EXPORTER_TEST_LIBRARY="+instrumented)
			if output, err := tests.CombinedOutput(); err != nil {
				t.Errorf("%v\n%.50000s", err, output)
			}
		})
	}
}

func sanitizerFlags(name string) []string {
	return []string{"-g", "-fsanitize=" + name, "-fno-sanitize-recover=all"}
}

// fakesOnly skips a test on a real GPU.
func fakesOnly(t *testing.T) {
	t.Helper()
	if *onGPU {
		t.Skip("it needs the fakes")
	}
}
