package bench

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// The job of BenchmarkVerdict.
const (
	jobRanks        = 1024
	jobKernels      = 300
	launchesOfARank = 6000
	lateRank        = 700
)

// BenchmarkVerdict has the real binary name the straggler from a file for each of 1,024 ranks.
func BenchmarkVerdict(b *testing.B) {
	e2e.Command(b, nil) // it builds the binary, which is not to be timed
	recordings := writeRecordings(b)
	for name, files := range map[string][]string{"recordings": recordings, "summaries": writeSummaries(b, recordings)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				cmd := e2e.Command(b, nil, append([]string{"dump", "--format=summary"}, files...)...)
				testkit.Contains(b, testkit.Output(b, cmd), fmt.Sprint("Straggler: the other ranks wait for rank ", lateRank))
			}
			hideTimePerOp(b)
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s")
		})
	}
}

// writeRecordings returns the names of the ranks' recordings, of 10 s of training each.
func writeRecordings(b *testing.B) []string {
	const length = 10 * time.Second
	const launchesInStep = launchesOfARank / int(length/testkit.JobStep)

	var names []string
	others := launches(launchesOfARank, jobKernels, func(name string) uint32 {
		names = append(names, "void at::native::vectorized_elementwise_"+name[len("void "):])
		return 0
	})

	steps := make([][]*gpulog.Batch, jobRanks)
	job := testkit.NewJob("42", jobRanks, gpulog.SinkFunc(func(batch *gpulog.Batch) {
		rank := batch.Process.Facts.Int("RANK")
		steps[rank] = append(steps[rank], batch)
	}))
	job.Train(length, lateRank)

	var paths []string
	dir := b.TempDir()
	for rank, batches := range steps {
		var file bytes.Buffer
		recorder := gpulog.NewRecorder(&file, 0)
		for step, batch := range batches {
			at := batch.Work[0].Start
			var work []gpulog.Work
			for i := step * launchesInStep; i < (step+1)*launchesInStep; i++ {
				w := others[i]
				w.Name = batch.Process.Intern(names[i])
				w.End = at + w.Duration()
				w.Start = at
				at = w.End
				work = append(work, w)
			}
			batch.Work[0].Start = at
			batch.Work = append(work, batch.Work...)
			recorder.Consume(batch)
			batch.Work = nil
		}
		recorder.Consume(&gpulog.Batch{Process: job.Ranks[rank], Status: gpulog.Status{Exit: gpulog.Clean}})
		testkit.Check(b, recorder.Close())

		paths = append(paths, filepath.Join(dir, strconv.Itoa(rank)+".gpulog"))
		testkit.Check(b, os.WriteFile(paths[rank], file.Bytes(), 0o600))
	}
	return paths
}

// writeSummaries returns the names of the summaries that `run` would have saved beside the recordings.
func writeSummaries(b *testing.B, recordings []string) []string {
	var paths []string
	for _, recording := range recordings {
		options := pipeline.Options{Files: pipeline.Files{SummaryPath: recording + ".txt"}}
		options.Metrics.MaxKernels = -1
		testkit.Check(b, options.Files.Open())

		p := pipeline.New(options, slog.New(slog.DiscardHandler))
		testkit.Check(b, p.Replay([]string{recording}))
		testkit.Check(b, p.Close(pipeline.FlushTime))
		paths = append(paths, options.Files.SummaryPath)
	}
	return paths
}
