package main

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"github.com/alecthomas/units"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/view"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
)

// outputs are the files of a job that nothing scrapes.
type outputs struct {
	recordPath, summaryPath string
	maxSize                 units.Base2Bytes

	recording, summary *files.Output
	recorder           *gpulog.Recorder
}

func (o *outputs) flags(cmd *kingpin.CmdClause) {
	const names = " {job}, {host}, {rank} and {pid} are filled in, and .gz compresses."
	cmd.Flag("record", "Save all records to a file."+names).PlaceHolder("FILE").StringVar(&o.recordPath)
	cmd.Flag("record.max-size", "Past this size, before compression, the recording keeps only totals; 0 for no cap.").Default("1GiB").BytesVar(&o.maxSize)
	cmd.Flag("summary", "Save the totals to a file at the end."+names).PlaceHolder("FILE").StringVar(&o.summaryPath)
}

// open creates the files now, so that a bad name is known before the job has run.
func (o *outputs) open() (err error) {
	own := gpulog.NewProcess(gpulog.OwnFacts())
	if o.recordPath != "" && o.recordPath == o.summaryPath {
		return errors.New("--record and --summary name the same file")
	}
	if o.recordPath != "" {
		if o.recording, err = files.Create(files.Expand(o.recordPath, own)); err != nil {
			return fmt.Errorf("--record: %w", err)
		}
		o.recorder = gpulog.NewRecorder(o.recording, int64(o.maxSize))
	}
	if o.summaryPath != "" {
		if o.summary, err = files.Create(files.Expand(o.summaryPath, own)); err != nil {
			return fmt.Errorf("--summary: %w", err)
		}
	}
	return nil
}

func (o *outputs) close(g prometheus.Gatherer) (err error) {
	if o.recorder != nil {
		err = errors.Join(o.recorder.Close(), o.recording.Close())
	}
	if o.summary == nil {
		return err
	}
	// The table is for people, as comments above the counters that `dump` and textfile collectors read.
	families := workloadFamilies(g)
	out := bufio.NewWriter(o.summary)
	_, _ = fmt.Fprintf(out, "%s\n#\n", files.SummaryMark)
	for line := range strings.Lines(view.Summary(view.NewTotals(families), 0, view.Screen{Rows: 100})) {
		_, _ = out.WriteString("# | " + line)
	}
	families = slices.DeleteFunc(families, func(f *dto.MetricFamily) bool { return f.GetType() == metric.Histogram })
	return errors.Join(err, server.WriteText(out, families), out.Flush(), o.summary.Close())
}

// workloadFamilies leaves out the exporter's own process, and devices, whose last reading says nothing of a job.
func workloadFamilies(g prometheus.Gatherer) []*dto.MetricFamily {
	families, _ := g.Gather() // what could be gathered is still of use
	return slices.DeleteFunc(families, func(f *dto.MetricFamily) bool {
		return !strings.HasPrefix(f.GetName(), "gpu_") || strings.HasPrefix(f.GetName(), "gpu_device_")
	})
}
