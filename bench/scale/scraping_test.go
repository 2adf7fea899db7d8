//go:build cgo && linux

package scale

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// scraping is a server that scrapes a fleet on loopback, and evaluates the rules.
type scraping struct {
	*prometheus
	targets *targets
}

// startScraping returns once each target has been scraped.
func startScraping(t testing.TB, f *fleet, rules ruleFile, native bool, interval time.Duration) scraping {
	s := scraping{targets: serveTargets(t, f)}
	s.prometheus = startPrometheus(t, t.TempDir(), object{
		"rule_files":     []string{yamlFile(t, rules)},
		"scrape_configs": s.targets.scrapeConfigs(native, interval.String()),
	})
	testkit.Eventually(t, "each target to be scraped", func() bool {
		return int(s.number(t, "sum(up)", time.Now())) >= f.targetCount()
	})
	return s
}

// number returns the one value of a query, or 0 if it has none.
func (p *prometheus) number(t testing.TB, query string, at time.Time) float64 {
	answer, _, _, err := p.Query(t.Context(), query, at)
	testkit.Check(t, err)
	if vector := answer.(model.Vector); len(vector) > 0 {
		return float64(vector[0].Value)
	}
	return 0
}

// BenchmarkScraping gives what the fleet costs a server that scrapes it and evaluates the rules.
func BenchmarkScraping(b *testing.B) {
	const mebibyte = 1 << 20
	f := newFleet(b, flags.gpus, time.Now())
	f.shortenLives(flags.churn)
	rules := readRules(b, flags.chart)
	s := startScraping(b, f, rules, flags.native, scrapeInterval)

	began := time.Now()
	before := s.metrics(b)
	bytesBefore := s.targets.bytes.Load()
	times := s.watchRules(b, rules, flags.watch)
	elapsed := time.Since(began).Seconds()
	after := s.metrics(b)
	rate := func(family string) float64 { return sumOf(b, after.Since(before), family) / elapsed }

	times.print()
	fmt.Printf("%d GPUs, %d pods, %.0f new pods an hour, %.0f s, load average %s\n",
		gpusInNode*len(f.nodes), len(f.slots), f.podsAnHour(), elapsed, loadAverage(b))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(s.number(b, "sum(scrape_samples_scraped)", time.Now()), "series")
	b.ReportMetric(sumOf(b, after, "prometheus_tsdb_head_series"), "head-series")
	b.ReportMetric(rate("prometheus_tsdb_head_samples_appended_total"), "samples/s")
	b.ReportMetric(float64(s.targets.bytes.Load()-bytesBefore)/elapsed/1e3, "scraped-kB/s")
	b.ReportMetric(rate("prometheus_tsdb_wal_record_parts_bytes_written_total")/1e3, "WAL-kB/s")
	b.ReportMetric(times.percentOfInterval(), "%interval")
	b.ReportMetric(rate("process_cpu_seconds_total"), "cores")
	b.ReportMetric(float64(testkit.Must(s.proc(b).NewStatus())(b).VmHWM)/mebibyte, "peak-MiB")
	b.ReportMetric(s.number(b, "sum(count_over_time(up[1d]) - sum_over_time(up[1d]))", time.Now()), "failed-scrapes")
}

func sumOf(t testing.TB, metrics totals.Totals, family string) float64 {
	sum, found := metrics.Sum(family)
	if !found {
		t.Fatalf("Prometheus has no %s", family)
	}
	return sum
}
