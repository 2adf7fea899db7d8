package main

import (
	"context"
	"fmt"
	"os"

	"github.com/alecthomas/kingpin/v2"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/check"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
)

// healthFlags are those of `check --health`.
type healthFlags struct {
	enabled  bool
	exporter string
	gpus     uint16
}

func (h *healthFlags) define(cmd *kingpin.CmdClause) {
	cmd.Flag("health", "Say how each GPU is, and end with 0 if all are healthy, 10 to have one looked at, "+
		"20 to restart its job, 30 to reset it, 40 to reboot, 50 to replace it, or 1 if that is not known.").
		BoolVar(&h.enabled)
	cmd.Flag("health.exporter", "Ask the exporter at this host and port, or URL, and not the driver.").
		PlaceHolder("ADDRESS").StringVar(&h.exporter)
	cmd.Flag("health.gpus", "How many GPUs the node should have.").PlaceHolder("N").Uint16Var(&h.gpus)
}

func (h *healthFlags) asked() bool { return *h != healthFlags{} }

func (h *healthFlags) run(options check.Options) error {
	families, err := h.gather(context.Background(), options)
	if err != nil {
		return err
	}
	remedy, err := check.Health(os.Stdout, families, int(h.gpus))
	if err != nil || remedy == device.Healthy {
		return err
	}
	return exitCode(remedy)
}

func (h *healthFlags) gather(ctx context.Context, options check.Options) ([]*dto.MetricFamily, error) {
	if h.exporter == "" {
		return check.ReadDevices(ctx, options)
	}
	target, err := metricsURL(h.exporter)
	if err != nil {
		return nil, err
	}
	families, err := scrape.Fetch(ctx, target.String())
	if err != nil {
		return nil, fmt.Errorf("no exporter answers: %w", err)
	}
	return families, nil
}
