package otelbridge

import (
	"cmp"
	"errors"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	sdklog "go.opentelemetry.io/otel/sdk/log"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
)

// Options configure a [Bridge]. The zero value sends what the environment asks for, within the default budgets.
type Options struct {
	// SpansPerSecond and LinesPerSecond are the budgets: 500 and 100 by default. A negative one
	// keeps everything, and makes Consume wait for the collector.
	SpansPerSecond, LinesPerSecond float64
	// NoSpans and NoLines make that budget zero. What it leaves out is still counted.
	NoSpans, NoLines bool

	// Gatherer is what OTEL_METRICS_EXPORTER=otlp sends.
	Gatherer prometheus.Gatherer
	// Registerer, if set, gets the counters of spans and lines that were sent and that were not.
	// Bridges with the same registerer share them.
	Registerer prometheus.Registerer
	// Sent, if set, is told of kernels' spans that the collector took, from another goroutine.
	// [exporter.Exporter.Link] suits it.
	Sent func(exporter.Exemplar)
	// Log, if set, gets bad settings and failures to send.
	Log *slog.Logger

	// Spans and Logs, if set, take the place of the exporters that the environment describes.
	Spans otlptrace.Client
	Logs  sdklog.Exporter
}

const (
	defaultSpansPerSecond = 500
	defaultLinesPerSecond = 100
)

// withDefaults returns options whose budgets mean what they say, 0 included.
func (o Options) withDefaults() Options {
	o.SpansPerSecond = cmp.Or(o.SpansPerSecond, defaultSpansPerSecond)
	if o.NoSpans {
		o.SpansPerSecond = 0
	}
	o.LinesPerSecond = cmp.Or(o.LinesPerSecond, defaultLinesPerSecond)
	if o.NoLines {
		o.LinesPerSecond = 0
	}
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	return o
}

// registerLedger returns the ledger that the registerer has, and gives it one first if it has none.
func (o Options) registerLedger() *budget.Ledger {
	ledger := &budget.Ledger{}
	if o.Registerer == nil {
		return ledger
	}

	err := o.Registerer.Register(ledger)
	if taken, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		if existing, ok := taken.ExistingCollector.(*budget.Ledger); ok {
			return existing
		}
	}
	if err != nil {
		o.Log.Error("Not showing the counts of spans and lines", "cause", err)
	}
	return ledger
}
