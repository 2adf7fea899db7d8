//go:build cgo && linux

package scale

import (
	"flag"
	"regexp"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

type options struct {
	gpus    int
	native  bool
	chart   string
	dir     string
	span    time.Duration
	panels  *regexp.Regexp
	churn   int
	repeats int
	watch   time.Duration
}

var flags = options{panels: regexp.MustCompile("")}

func TestMain(m *testing.M) {
	flag.IntVar(&flags.gpus, "gpus", 1000, "the size of the fleet")
	flag.BoolVar(&flags.native, "native", true, "Prometheus takes native histograms, as the panels of percentiles need")
	flag.StringVar(&flags.chart, "chart", testkit.Path("helm", "gpu-exporter"), "has the dashboards and the rules")
	flag.StringVar(&flags.dir, "data", "", "a folder that keeps the history for later runs; empty it when series change")
	flag.DurationVar(&flags.span, "range", 0, "the dashboards' time range, in place of their own")
	flag.TextVar(flags.panels, "panels", flags.panels, `only those that match, in "dashboard: panel"`)
	flag.IntVar(&flags.repeats, "repeats", 5, "of each panel")
	flag.DurationVar(&flags.watch, "watch", 10*time.Minute, "how long rules and scraping are measured")
	flag.IntVar(&flags.churn, "churn", 1, "in BenchmarkScraping, pods come and go so many times as often")
	e2e.Main(m)
}
