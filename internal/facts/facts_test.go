package facts_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/facts"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/vectors"
)

// writeProcFile writes one file of a process, as procfs would show it.
func writeProcFile(t *testing.T, proc, pid, name, content string) {
	testkit.Check(t, os.MkdirAll(filepath.Join(proc, pid), 0o700))
	testkit.Check(t, os.WriteFile(filepath.Join(proc, pid, name), []byte(content), 0o600))
}

func TestSharedVectors(t *testing.T) {
	proc := t.TempDir()
	writeProcFile(t, proc, "20", "status", "Name:\tpython\nPid:\t20\nPPid:\t10\nTracerPid:\t0\n")

	for _, c := range vectors.Commands(t) {
		writeProcFile(t, proc, "20", "cmdline", vectors.Terminated(c.Args))
		writeProcFile(t, proc, "20", "environ", vectors.Terminated(c.Env))
		writeProcFile(t, proc, "10", "cmdline", vectors.Terminated(c.ParentArgs))
		testkit.Equal(t, c.Name, facts.OfProcess(proc, 20), c.Facts)
	}
}

func TestWhatCannotBeSeenIsLeftOut(t *testing.T) {
	testkit.Equal(t, "a process that has ended", facts.OfProcess(t.TempDir(), 20), map[string]string{})

	worker := facts.Command{Args: []string{"python", "-c", "from multiprocessing.spawn import spawn_main"}}
	testkit.Equal(t, "a worker with no known parent", worker.Facts(), map[string]string{"program": "python"})
}

func TestOwnFacts(t *testing.T) {
	t.Setenv("RANK", "3")
	own := facts.Own()
	testkit.Equal(t, "program", own["program"], os.Args[0])
	testkit.Equal(t, "pid", own["pid"], strconv.Itoa(os.Getpid()))
	testkit.Equal(t, "rank", own["RANK"], "3")
	if own["session"] == facts.Own()["session"] {
		t.Error("two sessions have one id")
	}
}
