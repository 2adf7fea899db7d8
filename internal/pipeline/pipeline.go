// Package pipeline joins the sources to the analysis stage and the outputs. It is the only package that knows
// them all.
//
// A [Pipeline] has the live outputs, and takes batches from a [Drainer], from [Devices], or from files.
// [Dump], [DumpMetrics], [DumpProfile], [ReadRun] and [ReadPage] take files through the same stage to one output.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	dto "github.com/prometheus/client_model/go"
	"go.opentelemetry.io/otel"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

// FlushTime is how long a shutdown waits for a collector or a blocked output.
const FlushTime = 5 * time.Second

// Past the time that it was given, a shutdown has this long to count what was not sent, and then for the summary.
const (
	countTime   = 500 * time.Millisecond
	summaryTime = time.Second
)

// Unlimited is a budget that keeps everything, and waits for the destination.
const Unlimited = -1

// Options describe the live outputs.
type Options struct {
	Metrics exporter.Options

	SpansPerSecond float64 // 0 means none
	LinesPerSecond float64
	LinesTo        io.Writer // where device log lines go when OTLP does not take them; may be nil
	LinesAsJSON    bool
	LogXIDs        bool // for files; a live monitor logs its own

	// ServesTotals is for input that ends before the first request. Metrics and profiles then have all of it.
	ServesTotals bool
	// JobsComeAndGo is for an exporter that outlives them. Its page has the series that are alive, and not all totals.
	JobsComeAndGo bool
	// About tells the page's reader where the records are from, if not from this host.
	About string

	Files Files
}

// Pipeline is a gpulog.Sink that several sources may call at once, and a prometheus.Gatherer.
type Pipeline struct {
	options Options
	began   time.Time
	log     *slog.Logger
	metrics *metrics
	ledger  *budget.Ledger
	bridge  *otelbridge.Bridge
	printer *lines.Printer // may be nil
	files   *openFiles

	incidents *incidents
	profiles  profiles
	overall   *device.Overall // nil unless there is a page of the whole run
	served    prometheus.Gatherer

	mu      sync.Mutex
	stage   gpulog.Sink
	lastFed time.Time
}

// New returns a pipeline. Its files, if it is to write any, must be open.
func New(o Options, log *slog.Logger) *Pipeline {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed output then costs only its lines
	otel.SetLogger(logr.FromSlogHandler(log.Handler()))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("OpenTelemetry", "cause", err) }))

	p := &Pipeline{options: o, began: time.Now(), log: log, metrics: newMetrics(o.Metrics), ledger: &budget.Ledger{}}
	p.files = o.Files.start(log)
	p.Register(p.ledger)
	p.Register(memoryCollector())
	p.Register(versioncollector.NewCollector("gpu_exporter"))
	p.Register(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	p.bridge = otelbridge.New(context.Background(), otelbridge.Options{
		SpansPerSecond: o.SpansPerSecond,
		LinesPerSecond: o.LinesPerSecond,
		NoSpans:        o.SpansPerSecond == 0,
		NoLines:        o.LinesPerSecond == 0,
		Gatherer:       p,
		Registerer:     p.metrics.registry,
		Sent:           p.metrics.workloads.Link,
		Log:            log,
	})
	p.incidents = newIncidents(log)
	p.profiles = newProfiles(o, p.files.report != nil)
	p.served = p
	if o.ServesTotals {
		p.served = p.metrics.totals()
	}
	outputs := append(p.metrics.sinks(), p.bridge, p.incidents.output())
	outputs = append(outputs, p.profiles.sinks()...)

	if p.profiles.whole != nil {
		p.overall = &device.Overall{}
		outputs = append(outputs, p.overall)
	}
	if o.LinesTo != nil && !p.bridge.SendsLogs() {
		options := lines.Options{PerSecond: o.LinesPerSecond, JSON: o.LinesAsJSON, Ledger: p.ledger}
		p.printer = lines.NewPrinter(o.LinesTo, options)
		outputs = append(outputs, p.printer)
	}
	if o.LogXIDs {
		outputs = append(outputs, device.LogXIDs(log))
	}
	if r := p.files.recording; r != nil {
		p.Register(r.collector())
		outputs = append(outputs, r.busyReader())
	}
	p.stage = analyse(o.Metrics, outputs...)
	return p
}

// Register adds a collector's metrics to the pipeline's.
func (p *Pipeline) Register(c prometheus.Collector) { p.metrics.registry.MustRegister(c) }

// RegisterDrainer adds the metrics of a folder to the pipeline's.
func (p *Pipeline) RegisterDrainer(d *Drainer) {
	p.metrics.lostFiles.startAtZero()
	p.Register(d.collector())
}

// Gather implements prometheus.Gatherer.
func (p *Pipeline) Gather() ([]*dto.MetricFamily, error) { return p.metrics.Gather() }

// Consume implements gpulog.Sink.
func (p *Pipeline) Consume(b *gpulog.Batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stage.Consume(b)
	if hasNews(b) || p.incidents.inBatch {
		p.lastFed = time.Now()
	}
	p.files.Consume(b) // as it came: whoever reads the recording analyses it again
}

// hasNews reports a batch that is worth a scrape.
func hasNews(b *gpulog.Batch) bool {
	fromWorkload := len(b.Work) + len(b.Samples) + len(b.Logs) + len(b.Regions) + len(b.Collectives)
	lost := len(b.Losses) + len(b.LostFiles)
	fromDevices := len(b.Readings) + len(b.XIDs)
	return fromWorkload+lost+fromDevices > 0 || b.Exit == gpulog.Unclean
}

// LastFed returns when a batch last held anything, or zero if none has.
func (p *Pipeline) LastFed() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lastFed
}

// AwaitRecording gives a destination that is slow, but not stalled, the time to take the whole recording. It gives up
// when stop is closed. The sources must have stopped.
func (p *Pipeline) AwaitRecording(stop <-chan struct{}) {
	if r := p.files.recording; r != nil {
		r.await(stop)
	}
}

// Close ends the outputs side by side, and returns the files' faults. It waits at most for the timeout, and then
// briefly for the summary and the report, which count what the others lost. The sources must have stopped.
func (p *Pipeline) Close(timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()

	var outputs sync.WaitGroup
	var recordErr error
	outputs.Go(func() { p.flush(ctx, p.bridge.Close) })
	outputs.Go(func() { p.incidents.log.flush(ctx) })
	outputs.Go(p.profiles.finish)
	if p.printer != nil {
		outputs.Go(func() { p.flush(ctx, p.printer.Close) })
	}
	if r := p.files.recording; r != nil {
		outputs.Go(func() { recordErr = r.close(ctx) })
	}
	ended := whenDone(&outputs)

	saving, cancelSaving := context.WithTimeout(context.Background(), timeout+countTime+summaryTime)
	defer cancelSaving()
	from := p.files.origin
	writeSummary := func(w io.Writer) error { return from.writeSummary(w, jobFamilies(p.metrics.totals())) }
	var lastFiles sync.WaitGroup
	var summaryErr, reportErr error
	lastFiles.Go(func() { summaryErr = saveLast(saving, p.files.summary, writeSummary, ended) })
	lastFiles.Go(func() { reportErr = saveLast(saving, p.files.report, p.writeReport, ended) })
	lastFiles.Wait()

	<-ended
	*p.files = openFiles{}
	return errors.Join(recordErr, summaryErr, reportErr)
}

// whenDone returns a channel that is closed when a group's goroutines have ended.
func whenDone(group *sync.WaitGroup) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	return done
}

// flush closes an output of spans or lines.
func (p *Pipeline) flush(ctx context.Context, closeOutput func(context.Context) error) {
	err := closeOutput(ctx)
	if err == nil {
		return
	}
	p.log.Warn("Not everything was sent before the end", "cause", err)

	// Giving up cancels the sends under way. As they return, they log their causes and count what was left.
	counting, cancel := context.WithTimeout(context.Background(), countTime)
	defer cancel()
	_ = closeOutput(counting)
}

// Undelivered reports the spans and lines that a destination did not take.
func (p *Pipeline) Undelivered() error {
	var errs []error
	for _, signal := range []budget.Signal{budget.Spans, budget.Logs} {
		lost := p.ledger.Count(signal, budget.Failed) + p.ledger.Count(signal, budget.Rejected)
		if lost > 0 {
			errs = append(errs, fmt.Errorf("%d %s were not delivered", lost, signal))
		}
	}
	return errors.Join(errs...)
}
