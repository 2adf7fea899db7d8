package pipeline

import (
	"io"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// noRank names the part of a run that holds the processes without a rank.
const noRank = "no rank"

func rankName(rank string) string {
	if rank == "" {
		return noRank
	}
	return "rank " + text.Label(rank)
}

// ReadRun returns the totals of each rank in some files, summaries included.
// With an error, it still returns what was whole.
func ReadRun(paths []string, o exporter.Options) (terminal.Run, error) {
	run := terminal.Run{}
	reader := &files.Reader{Summary: func(path string, in io.Reader) error {
		summary, err := readSummary(in)
		run[summaryName(run, path, summary)] = summary
		return err
	}}
	ranks := rankSplitter{options: o, byName: map[string]*rank{}}
	err := readFiles(reader, paths, &ranks)

	for name, rank := range ranks.byName {
		part := totals.New(jobFamilies(rank.metrics))
		isLauncher := name == noRank && len(ranks.byName) > 1 && len(part.Work()) == 0
		if !isLauncher {
			run[name] = part
		}
	}
	return run, err
}

// summaryName names a summary by its rank if it has just one, which no other has taken, and else by its file.
func summaryName(run terminal.Run, path string, summary totals.Totals) string {
	ranks := summary.By("gpu_workload_busy_seconds_total", "rank")
	for rank := range ranks {
		_, taken := run[rankName(rank)]
		if len(ranks) == 1 && rank != "" && !taken {
			return rankName(rank)
		}
	}
	return text.Printable(path)
}

// rankSplitter is a gpulog.Sink that keeps each rank's metrics apart.
type rankSplitter struct {
	options exporter.Options
	byName  map[string]*rank
}

type rank struct {
	stage   gpulog.Sink
	metrics *exporter.Exporter
}

func (s *rankSplitter) Consume(b *gpulog.Batch) {
	if b.Process.IsMonitor() && len(b.Losses) == 0 { // devices are no part of a job, but every loss is shown
		return
	}
	name := rankName(b.Process.Rank())
	r := s.byName[name]
	if r == nil {
		r = &rank{metrics: exporter.New(s.options)}
		r.stage = analyse(s.options, r.metrics)
		s.byName[name] = r
	}
	r.stage.Consume(b)
}
