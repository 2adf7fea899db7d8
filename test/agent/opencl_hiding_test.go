package agent

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestOpenCLProgramsSeeNoChange(t *testing.T) {
	t.Parallel()
	_, env := onPoCL(t)
	program := filepath.Join(t.TempDir(), "observer")
	observer := testkit.Path("test", "c", "opencl_observer.c")
	testkit.Output(t, exec.Command("cc", "-Wall", "-Werror", "-o", program, observer, "-lOpenCL"))
	e2e.CheckOpenCLIsUnchanged(t, env, program)
}

func TestOpenCLOnADriverUnlikePoCL(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"opencl_extension", "opencl_queues_left_alone", "opencl_lists", "opencl_set_property", "opencl_reused_handles",
		"opencl_notes",
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Output(t, unit(t, []string{"GPULOG_DIR=" + testkit.MemoryDir(t)}, name))
		})
	}
}
