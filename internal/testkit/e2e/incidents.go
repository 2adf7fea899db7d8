package e2e

import (
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/crash"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Incidents are what the analyses found in a file, in all of its processes.
type Incidents struct {
	Stalls  []hang.Stall // each as it last stood, however short it was
	Crashes []crash.Crash
	Oldest  time.Duration // the highest age of unfinished work
}

// ReadIncidents analyses a file.
func ReadIncidents(t testing.TB, path string) Incidents {
	t.Helper()
	type stallKey struct {
		process *gpulog.Process
		since   int64
	}
	var all Incidents
	places := map[stallKey]int{}

	output := analysis.NewOutput(analysis.Options{}, 0, func(b *gpulog.Batch, found *analysis.Findings) {
		all.Oldest = max(all.Oldest, found.Flight.Oldest())
		if found.Crashes.New != nil {
			all.Crashes = append(all.Crashes, *found.Crashes.New)
		}
		stall := found.Flight.Stall
		if stall == nil {
			return
		}
		key := stallKey{process: b.Process, since: stall.Since}
		if _, known := places[key]; !known {
			places[key] = len(all.Stalls)
			all.Stalls = append(all.Stalls, *stall)
		}
		all.Stalls[places[key]] = *stall
	})
	testkit.Check(t, new(files.Reader).Read(path, output))
	return all
}
