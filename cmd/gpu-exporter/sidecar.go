package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/exporter-toolkit/web"

	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
)

// sidecarURLVariable has the URL of the sidecar's metrics, for the commands that a person runs in its container.
const sidecarURLVariable = "GPU_EXPORTER_SIDECAR_URL"

// sidecarFlags are those of `serve` that only a sidecar uses.
type sidecarFlags struct {
	enabled    bool
	lastScrape time.Duration
	expected   server.Expected
	sharedAs   string
}

func (s *sidecarFlags) define(cmd *kingpin.CmdClause) {
	cmd.Flag("sidecar", "Read no devices, outlive any fault in the settings, and wait for a last scrape.").
		BoolVar(&s.enabled)
	cmd.Flag("last-scrape", "With --sidecar, the longest wait at the end for the scrapes that are coming.").
		Default("20s").DurationVar(&s.lastScrape)
	cmd.Flag("scrapers", "With --sidecar, how many scrapers a short job waits for, though they have not come yet.").
		Envar("GPU_EXPORTER_SCRAPERS").Default("0").IntVar(&s.expected.Scrapers)
	cmd.Flag("scrape-interval", "The interval of those scrapers.").
		Envar("GPU_EXPORTER_SCRAPE_INTERVAL").Default("15s").DurationVar(&s.expected.Interval)
	cmd.Flag("web.shared-as", "With --sidecar, share the port with other sidecars, and be at /metrics?pod=NAME.").
		Envar("GPU_EXPORTER_SHARED_AS").PlaceHolder("NAME").StringVar(&s.sharedAs)
}

// listen serves until ctx ends, whatever goes wrong.
func (s *sidecarFlags) listen(ctx context.Context, handler *server.Server, config *web.FlagConfig, log *slog.Logger) {
	if s.sharedAs == "" {
		pipeline.ListenAndRetry(ctx, handler, config, log)
		return
	}
	shared := pipeline.SharedPort{Name: s.sharedAs, Server: handler, Config: config, Log: log}
	shared.Serve(ctx)
}
