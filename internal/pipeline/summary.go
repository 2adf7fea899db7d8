package pipeline

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// summaryRows is the most lines of a summary file's table.
const summaryRows = 100

// writeSummary writes a summary file: a table for people, as comments, above the counters that
// readSummary and textfile collectors read.
func writeSummary(w io.Writer, families []*dto.MetricFamily) error {
	out := bufio.NewWriter(w) // it keeps its first error for Flush
	_, _ = out.WriteString(files.SummaryMark + "\n#\n")
	table := terminal.Summary(totals.New(families), 0, terminal.Screen{Rows: summaryRows})
	for line := range strings.Lines(table) {
		_, _ = out.WriteString("# | " + line)
	}

	families = slices.DeleteFunc(families, func(f *dto.MetricFamily) bool { return f.GetType() == metric.Histogram })
	return errors.Join(scrape.WriteText(out, families), out.Flush())
}

// readSummary returns a summary file's totals. With an error, it returns those that it could read.
func readSummary(in io.Reader) (totals.Totals, error) {
	families, err := scrape.ReadText(text.UnixLines(in))
	return totals.New(families), err
}
