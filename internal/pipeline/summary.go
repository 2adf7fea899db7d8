package pipeline

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// A summary file is Prometheus text, which textfile collectors read. All else in it is comments that start with these.
const (
	firstLine       = files.SummaryMark + ", format 2" // format 1 has the mark alone, and no comment but the table
	tablePrefix     = "# | "
	sourcePrefix    = "# source "
	durationsPrefix = "# durations " // a series of totals.DurationsFamily, since the text has no native histograms
	lastLinePrefix  = "# end of summary: "
)

// summaryRows is the most lines of a summary file's table.
const summaryRows = 100

// summarySource tells a summary file from all others, and ties it to the recording of the same records.
type summarySource struct {
	ID string `json:"id"`
	origin
}

func lastLine(series int) string { return fmt.Sprintf("%s%d series", lastLinePrefix, series) }

func countSeries(families []*dto.MetricFamily) int {
	series := 0
	for _, family := range families {
		series += len(family.GetMetric())
	}
	return series
}

// writeSummary writes a summary file: a table for people, above the counters that it was made from.
func (o *origin) writeSummary(w io.Writer, families []*dto.MetricFamily) error {
	out := bufio.NewWriter(w) // it keeps its first error for Flush
	fmt.Fprint(out, firstLine, "\n#\n")
	table := terminal.Summary(report.RunOf(totals.New(families)), terminal.Screen{Rows: summaryRows})
	for line := range strings.Lines(table) {
		fmt.Fprint(out, tablePrefix, line)
	}

	source, err := json.Marshal(summarySource{ID: rand.Text(), origin: *o}, json.Deterministic(true))
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "#\n%s%s\n", sourcePrefix, source)

	var plain []*dto.MetricFamily
	var durations []*dto.Metric
	for _, family := range families {
		switch {
		case family.GetName() == totals.DurationsFamily:
			durations = family.GetMetric()
		case family.GetType() != metric.Histogram:
			plain = append(plain, family)
		}
	}
	if err := errors.Join(scrape.WriteText(out, plain), writeDurations(out, durations)); err != nil {
		return err
	}
	fmt.Fprintln(out, lastLine(countSeries(plain)+len(durations)))
	return out.Flush()
}

// durationsLine has the parts of a kernel's histogram that give percentiles.
type durationsLine struct {
	Labels []*dto.LabelPair  `json:"labels"`
	Count  uint64            `json:"count"`
	Schema int32             `json:"schema"`
	Spans  []*dto.BucketSpan `json:"spans"`
	Deltas []int64           `json:"deltas"`
}

func writeDurations(out *bufio.Writer, durations []*dto.Metric) error {
	for _, series := range durations {
		h := series.GetHistogram()
		line, err := json.Marshal(durationsLine{
			Labels: series.GetLabel(),
			Count:  h.GetSampleCount(),
			Schema: h.GetSchema(),
			Spans:  h.GetPositiveSpan(),
			Deltas: h.GetPositiveDelta(),
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s%s\n", durationsPrefix, line)
	}
	return nil
}

// readSummary returns a summary file's totals. With an error, it returns those that it could read.
func readSummary(in io.Reader) (totals.Totals, summarySource, error) {
	var r summaryReader
	linesErr := r.readLines(bufio.NewReader(text.UnixLines(in)))
	families, parseErr := scrape.ReadText(&r.text)
	families = append(families, &dto.MetricFamily{Name: new(totals.DurationsFamily), Metric: r.durations})

	err := cmp.Or(linesErr, parseErr)
	if found := countSeries(families); err == nil && !r.format1 && r.last != lastLine(found) {
		err = fmt.Errorf("the summary is cut or damaged: it has %d series, and its last line is %.60q", found, r.last)
	}
	return totals.New(families), r.source, err
}

// summaryReader takes the lines of a summary file.
type summaryReader struct {
	format1 bool
	source  summarySource
	text    bytes.Buffer // has a line for each of the file's, so that the parser's errors have the right numbers
	last    string       // the line that shows the file to be whole, once it has come

	durations     []*dto.Metric
	durationParts int
}

// Parsed, a few bytes of a histogram can take a hundred, so its parts are bounded: labels, spans and buckets.
const (
	maxDurationParts = 1000000
	partsOfSeries    = 5
)

func (r *summaryReader) readLines(in *bufio.Reader) error {
	for number := 1; ; number++ {
		line, readErr := in.ReadString('\n')
		line = strings.TrimSpace(line)
		if number == 1 {
			r.format1 = line == files.SummaryMark
		}

		// A line without its end may be part of a longer one, with another number in it.
		maybeCut := readErr != nil && r.last == "" && !r.showsEnd(line)
		if !maybeCut {
			if err := r.take(line); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}

		switch {
		case readErr == nil:
		case !errors.Is(readErr, io.EOF):
			return fmt.Errorf("line %d: %w", number, readErr)
		case r.last == "":
			return fmt.Errorf("the summary is cut: it stops in line %d, without its end", number)
		default:
			return nil
		}
	}
}

// showsEnd reports a line after which no totals are to come.
func (r *summaryReader) showsEnd(line string) bool {
	if r.format1 {
		// It has no mark for that. But its families are in order, and it lacks the last only if no process logged.
		return strings.HasPrefix(line, "gpu_workload_processes{") || strings.HasPrefix(line, tablePrefix+"0 records read")
	}
	return strings.HasPrefix(line, lastLinePrefix)
}

func (r *summaryReader) take(line string) error {
	if r.text.Len() > 0 && strings.HasPrefix(strings.TrimPrefix(line, "\ufeff"), files.SummaryMark) {
		return errors.New("another summary starts here: give each as a file of its own")
	}
	if r.showsEnd(line) {
		r.last = line
	}
	if !strings.HasPrefix(line, durationsPrefix) {
		r.text.WriteString(line)
	}
	r.text.WriteByte('\n')

	if source, ok := strings.CutPrefix(line, sourcePrefix); ok {
		return parseJSON(source, &r.source)
	}
	if durations, ok := strings.CutPrefix(line, durationsPrefix); ok {
		return r.takeDurations(durations)
	}
	return nil
}

func (r *summaryReader) takeDurations(line string) error {
	var d durationsLine
	if err := parseJSON(line, &d); err != nil {
		return err
	}

	r.durationParts += partsOfSeries + len(d.Labels) + len(d.Spans) + len(d.Deltas)
	if r.durationParts > maxDurationParts {
		return errors.New("the histograms are over the limit of 1,000,000 parts")
	}
	h := &dto.Histogram{SampleCount: new(d.Count), Schema: new(d.Schema), PositiveSpan: d.Spans, PositiveDelta: d.Deltas}
	r.durations = append(r.durations, &dto.Metric{Label: d.Labels, Histogram: h})
	return nil
}

func parseJSON(line string, into any) error {
	if err := json.Unmarshal([]byte(line), into); err != nil {
		return errors.New(text.Label(err.Error())) // it quotes the file
	}
	return nil
}
