package workload

import (
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/library"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestUnderSanitizers(t *testing.T) {
	for name, sanitizers := range map[string]string{"address-undefined": "address,undefined", "thread": "thread"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runSanitized(t, sanitizers)
		})
	}
}

// runSanitized builds the library and host.cpp with sanitizers, which fail a scenario at their first finding.
func runSanitized(t *testing.T, sanitizers string) {
	dir := t.TempDir()
	lib := filepath.Join(dir, library.Name)
	program := filepath.Join(dir, "host")
	flags := []string{"-g", "-fsanitize=" + sanitizers, "-fno-sanitize-recover=all"}
	testkit.Check(t, library.Build(lib, flags...))
	testkit.Output(t, compiler(t, "host.cpp", lib, program, flags...))

	env := []string{
		"GPULOG_LIBRARY=" + lib,
		"GPULOG_HOST_RING=64K",
		"GPULOG_WHEN_FULL=wait",
		"GPULOG_POWERCAP=" + powercap(t),
	}
	// `setarch -R` turns off address randomisation, with which the sanitizers' fixed mappings can collide.
	for scenario, records := range map[string]int{
		"types":   typesRecords,
		"gates":   gatesRecords,
		"threads": threadsRecords,
		"regions": 0,
		"misuse":  0,
		"energy":  0,
		"device":  0,
	} {
		r := e2e.Run(t, env, "--", "setarch", "-R", program, scenario)
		testkit.Equal(t, scenario, r.Logged(), records)
	}

	// With no exporter, the library's own reader runs.
	env = append(env, "GPULOG_DIR="+testkit.MemoryDir(t))
	testkit.Output(t, testkit.Command(env, "setarch", "-R", program, "own"))

	saved := filepath.Join(dir, "saved")
	env = append(env, "GPULOG_FILE="+saved)
	testkit.Output(t, testkit.Command(env, "setarch", "-R", program, "threads"))
	testkit.Equal(t, "saved", e2e.Read(t, saved).Logged(), threadsRecords)
}
