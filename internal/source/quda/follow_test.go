package quda_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestFollowingAResourceFolder(t *testing.T) {
	dir := t.TempDir()
	metrics := exporter.New(exporter.Options{})
	follower := &quda.Follower{Dir: dir, Sink: metrics, Log: slog.New(slog.DiscardHandler)}

	profile := fixture(t, "profile_0.tsv")
	cutProfile, _, _ := strings.Cut(profile, "# Total")
	trace := fixture(t, "trace_0.tsv")
	longerTrace := trace + "1\t0\t0\t0\t0\t1\tmore\t\tx\n"
	nextRun := strings.NewReplacer("10:00:00", "11:00:00").Replace

	modified := time.Now().Add(-30 * time.Second)
	for _, step := range []struct {
		what, file, content string
		seconds, rows       float64 // of all profiles and all traces so far
	}{
		{what: "a cut profile", file: "profile_0.tsv", content: cutProfile},
		{what: "the whole profile", file: "profile_0.tsv", content: profile, seconds: 5},
		{what: "the same again", file: "profile_0.tsv", content: profile, seconds: 5},
		{what: "a cut trace", file: "trace_0.tsv", content: trace[:len(trace)-20], seconds: 5, rows: 2},
		{what: "the whole trace", file: "trace_0.tsv", content: trace, seconds: 5, rows: 3},
		{what: "its next save", file: "trace_1.tsv", content: longerTrace, seconds: 5, rows: 4},
		{what: "the next run's profile", file: "profile_0.tsv", content: nextRun(profile), seconds: 10, rows: 4},
		{what: "the next run's trace", file: "trace_0.tsv", content: nextRun(trace), seconds: 10, rows: 7},
		{what: "a lock", file: "profile.lock", seconds: 10, rows: 7},
		{what: "a profile under the lock", file: "profile_1.tsv", content: profile, seconds: 10, rows: 7},
	} {
		path := filepath.Join(dir, step.file)
		modified = modified.Add(time.Second)
		testkit.Check(t, os.WriteFile(path, []byte(step.content), 0o644))
		testkit.Check(t, os.Chtimes(path, modified, modified))

		// The first poll sees the change and the second reads it. The third must add nothing.
		for range 3 {
			follower.Poll()
		}

		m := gather(t, metrics)
		testkit.Equal(t, "seconds after "+step.what, m.By("gpu_quda_modeled_seconds_total")[""], step.seconds)
		testkit.Equal(t, "rows after "+step.what, m.By("gpu_quda_traced_calls_total")[""], step.rows)
	}

	if _, err := os.Stat(filepath.Join(dir, "profile.lock")); err != nil {
		t.Errorf("QUDA's lock was not left alone: %v", err)
	}
}
