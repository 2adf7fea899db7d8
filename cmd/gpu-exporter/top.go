package main

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/output/top"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
)

const minRedrawInterval = 100 * time.Millisecond

func topCommand(cmd *kingpin.CmdClause) action {
	var interval time.Duration
	durationVar(cmd.Flag("interval", "How often to redraw.").Default("1s"), &interval, minRedrawInterval)
	once := cmd.Flag("once", "Print the totals and end, as when the output is not a terminal.").Bool()
	address := cmd.Arg("address", "The exporter's host and port, or its URL.").
		Envar(sidecarURLVariable).Default("127.0.0.1:9400").String()

	return func(logging) error {
		target, err := metricsURL(*address)
		if err != nil {
			return err
		}
		ctx := untilSignal()
		gather := func() ([]*dto.MetricFamily, error) { return scrape.Fetch(ctx, target.String()) }
		families, err := gather()
		if err != nil {
			return fmt.Errorf("no exporter answers (%w): start one, or give its address", err)
		}

		screen := terminal.ScreenOf(os.Stdout)
		if !*once && screen.Rows > 0 {
			if err := top.Show(ctx, target.Host, interval, gather); err != nil {
				return fmt.Errorf("the terminal cannot be used (%w): try --once", err)
			}
			return nil
		}
		_, err = fmt.Print(terminal.Summary(report.Scraped(totals.New(families)), terminal.Screen{Width: screen.Width}))
		return err
	}
}

// metricsURL adds the scheme and the path that an address lacks.
func metricsURL(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	if strings.Trim(u.Path, "/") == "" {
		u.Path = "/metrics"
	}
	return u, nil
}
