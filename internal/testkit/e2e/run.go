package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Read returns all that a file holds, with the results of the built-in analyses.
func Read(t testing.TB, path string) *testkit.Records {
	t.Helper()
	records := &testkit.Records{}
	stage := analysis.New(analysis.Options{}, records)
	testkit.Check(t, new(files.Reader).Read(path, stage))
	return records
}

// Result is what a command under `run` left.
type Result struct {
	*testkit.Records
	Stdout string
	Stderr string
	Path   string // of the recording
	Code   int    // the exit code
}

// Try runs a command under `run`, without devices, and reads its recording. In args, flags for `run` come before "--".
func Try(t testing.TB, env []string, args ...string) Result {
	t.Helper()
	recording := filepath.Join(t.TempDir(), "run"+gpulog.Extension)
	run := []string{"run", "--no-device", "--web.listen-address=127.0.0.1:0", "--record", recording}

	var stdout, stderr strings.Builder
	cmd := Command(t, env, slices.Concat(run, args)...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	_ = cmd.Run()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s wrote:\n%.1500s\n%s", args, stdout.String(), testkit.Tail(stderr.String(), 2500))
		}
	})

	return Result{
		Records: Read(t, recording),
		Stdout:  stdout.String(),
		Stderr:  stderr.String(),
		Path:    recording,
		Code:    cmd.ProcessState.ExitCode(),
	}
}

// Run is Try for a command that must succeed.
func Run(t testing.TB, env []string, args ...string) Result {
	t.Helper()
	result := Try(t, env, args...)
	if result.Code != 0 {
		t.Fatalf("exit code %d", result.Code)
	}
	return result
}
