package testkit

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// spy stands in for a test, and notes how a helper ends it.
type spy struct {
	testing.TB
	outcome string
}

func (s *spy) end(outcome string) {
	s.outcome = outcome
	runtime.Goexit()
}

func (s *spy) Skip(...any)           { s.end("skipped") }
func (s *spy) Skipf(string, ...any)  { s.end("skipped") }
func (s *spy) Fatal(...any)          { s.end("failed") }
func (s *spy) Fatalf(string, ...any) { s.end("failed") }
func (s *spy) Errorf(string, ...any) { s.end("failed") }

// outcome returns "passed", "skipped" or "failed": what would become of a test with this body.
func outcome(t *testing.T, body func(testing.TB)) string {
	s := &spy{TB: t, outcome: "passed"}
	done := make(chan struct{})
	go func() {
		defer close(done)
		body(s)
	}()
	<-done
	return s.outcome
}

func TestWhatIsLackingFailsInCI(t *testing.T) {
	t.Setenv("PATH", t.TempDir()) // so that there is no unshare, nor any other program
	for ci, want := range map[string]string{"": "skipped", "1": "failed"} {
		t.Setenv("GPU_EXPORTER_CI", ci)
		Equal(t, "Root", outcome(t, Root), want)
		Equal(t, "Program", outcome(t, func(t testing.TB) { Program(t, "cc") }), want)
	}
}

func TestSamplesAreOptionalUntilTheirFolderIsNamed(t *testing.T) {
	dir := t.TempDir()
	findSamples := func(t testing.TB) { Samples(t, "*.csv") }

	t.Setenv("GPU_EXPORTER_SAMPLES", "")
	Equal(t, "with no folder", outcome(t, findSamples), "skipped")

	t.Setenv("GPU_EXPORTER_SAMPLES", dir)
	Equal(t, "with no match", outcome(t, findSamples), "failed")

	Check(t, os.WriteFile(filepath.Join(dir, "a.csv"), nil, 0o644))
	Equal(t, "with a match", outcome(t, findSamples), "passed")
}

func TestPresentTellsZeroFromAbsent(t *testing.T) {
	values := map[string]float64{"zero": 0}
	for key, want := range map[string]string{"zero": "passed", "absent": "failed"} {
		Equal(t, key, outcome(t, func(t testing.TB) { Present(t, "values", values, key) }), want)
	}
}
