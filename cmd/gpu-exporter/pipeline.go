package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	"go.opentelemetry.io/otel"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

// metricFlags adds the flags that shape the workload's metrics.
func metricFlags(cmd *kingpin.CmdClause, maxKernels int) *exporter.Options {
	o := &exporter.Options{}
	cmd.Flag("kernels.max", "How many kernels get series of their own; -1 for all. Other caps are in proportion.").Default(strconv.Itoa(maxKernels)).IntVar(&o.MaxKernels)
	cmd.Flag("kernels.by-device", "Add a uuid label to the kernel metrics.").BoolVar(&o.KernelsByDevice)
	cmd.Flag("kernels.communication", "A regular expression for further kernels that communicate. Repeatable.").PlaceHolder("REGEXP").RegexpListVar(&o.Communication)
	cmd.Flag("histograms.classic", "Add classic buckets to the native histograms.").BoolVar(&o.ClassicBuckets)
	return o
}

// pipelineOptions describe the live sinks.
type pipelineOptions struct {
	metrics      *exporter.Options
	spans, lines float64
	linesTo      io.Writer // where lines go when OTLP does not take them
	outputs      outputs
}

func (o *pipelineOptions) budgetFlags(cmd *kingpin.CmdClause) {
	cmd.Flag("spans.per-second", "Budget for spans; -1 keeps all, and waits for the collector.").Default("500").Float64Var(&o.spans)
	cmd.Flag("lines.per-second", "Budget for device log lines; -1 keeps all, and waits for their destination.").Default("100").Float64Var(&o.lines)
}

// pipeline is the live sinks, behind one gpulog.Sink that several sources may call.
type pipeline struct {
	prometheus.Gatherer // the registry's families, and the workloads'
	registry            *prometheus.Registry
	bridge              *otelbridge.Bridge
	printer             *lines.Printer
	outputs             *outputs
	ledger              *otelbridge.Ledger

	mu   sync.Mutex
	sink gpulog.Sink
	fed  time.Time // when a batch last held anything
}

func newPipeline(o *pipelineOptions, log *slog.Logger) *pipeline {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed output then costs only its lines
	otel.SetLogger(logr.FromSlogHandler(log.Handler()))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("OpenTelemetry", "cause", err) }))
	p, metrics, ledger := &pipeline{registry: prometheus.NewRegistry(), outputs: &o.outputs}, exporter.New(*o.metrics), &otelbridge.Ledger{}
	p.ledger, p.Gatherer = ledger, server.Both(metrics, p.registry)
	p.registry.MustRegister(ledger, versioncollector.NewCollector("gpu_exporter"), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	none := func(rate float64) float64 { // to the bridge, 0 means the default
		if rate == 0 {
			return 1e-9
		}
		return rate
	}
	p.bridge = otelbridge.New(context.Background(), otelbridge.Options{
		SpansPerSecond: none(o.spans), LinesPerSecond: none(o.lines), Gatherer: p, Ledger: ledger, Log: log,
		Sent: func(k otelbridge.Kernel) { metrics.Link(exporter.Exemplar(k)) },
	})
	sinks := gpulog.Sinks{metrics, p.bridge}
	if !p.bridge.SendsLogs() && o.linesTo != nil {
		p.printer = lines.NewPrinter(o.linesTo, lines.Options{PerSecond: o.lines, JSON: jsonLogs, Ledger: ledger})
		sinks = append(sinks, p.printer)
	}
	p.sink = tracegen.NewRunner(sinks, tracegen.Builtin()...)
	return p
}

// Consume implements gpulog.Sink.
func (p *pipeline) Consume(b *gpulog.Batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(b.Work)+len(b.Logs)+len(b.Regions)+len(b.Losses) > 0 || b.Exit == gpulog.Unclean {
		p.fed = time.Now()
	}
	p.sink.Consume(b)
	if p.outputs.recorder != nil {
		p.outputs.recorder.Consume(b)
	}
}

// flushTime is how long a shutdown waits for a collector or a blocked output.
const flushTime = 5 * time.Second

// close finishes the files first, since a kill may follow the signal soon, and returns their faults.
// The sources must have stopped.
func (p *pipeline) close(log *slog.Logger, patience time.Duration) error {
	err := p.outputs.close(p)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	unsent := p.bridge.Close(ctx)
	if p.printer != nil {
		unsent = errors.Join(unsent, p.printer.Close(ctx))
	}
	if unsent != nil {
		log.Warn("Not everything was sent before the end", "cause", unsent)
	}
	if err != nil {
		return fmt.Errorf("writing: %w", err)
	}
	return nil
}

// unsent reports output that a destination did not take.
func (p *pipeline) unsent() (err error) {
	for _, signal := range []budget.Signal{budget.Spans, budget.Logs} {
		if n := p.ledger.Count(signal, budget.Failed) + p.ledger.Count(signal, budget.Rejected); n > 0 {
			err = errors.Join(err, fmt.Errorf("%d %s were not delivered", n, signal))
		}
	}
	return err
}
