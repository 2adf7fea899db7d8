package main

import (
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/output/view"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
)

func top(cmd *kingpin.CmdClause) action {
	var interval time.Duration
	durationFlag(cmd, "interval", "How often to redraw.", "1s", 100*time.Millisecond, &interval)
	once := cmd.Flag("once", "Print the totals and end, as when the output is not a terminal.").Bool()
	address := cmd.Arg("address", "The exporter's host and port, or its URL.").Default("127.0.0.1:9400").String()
	return func(*slog.Logger) error {
		if !strings.Contains(*address, "://") {
			*address = "http://" + *address
		}
		u, err := url.Parse(*address)
		if err != nil {
			return err
		} else if strings.Trim(u.Path, "/") == "" {
			u.Path = "/metrics"
		}
		ctx, screen := untilSignal(), view.ScreenOf(os.Stdout)
		gather := func() ([]*dto.MetricFamily, error) { return server.Scrape(ctx, u.String()) }
		families, err := gather()
		switch {
		case err != nil:
			return fmt.Errorf("no exporter answers (%w): start one, or give its address", err)
		case *once || screen.Rows == 0:
			_, err = fmt.Print(view.Summary(view.NewTotals(families), 0, view.Screen{Width: screen.Width}))
		default:
			view.Live(ctx, os.Stdout, u.Host, interval, gather)
		}
		return err
	}
}
