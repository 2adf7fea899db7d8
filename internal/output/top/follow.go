package top

import (
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// rateWindow is how far back rates reach. Kernel records come in bursts, a few each second.
const rateWindow = 5 * time.Second

// reading is what one scrape has to show.
type reading struct {
	report *report.Report // nil if there was no scrape
	period string         // such as "last 5s"; or why there was none
}

// follower turns one exporter's scrapes into reports: first of the totals, and from then on of the recent rates.
type follower struct {
	window totals.Window
	ranks  verdict.Recent
}

func (f *follower) next(families []*dto.MetricFamily, err error) reading {
	const mostParts, mostRanks = 3, 3

	if err != nil {
		*f = follower{}
		return reading{period: text.Printable(err.Error())}
	}
	latest := totals.New(families)
	f.window.Add(latest, time.Now(), rateWindow)
	growth, period := f.window.Growth()

	o := report.Options{MostParts: mostParts, MostRanks: mostRanks, Period: period, Live: true, Recent: &f.ranks}
	if period == 0 {
		return reading{report: report.New(report.Scraped(latest), o), period: "totals"}
	}
	return reading{report: report.New(report.RunOf(growth), o), period: "last " + period.Round(time.Second).String()}
}
