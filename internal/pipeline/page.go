package pipeline

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/output/flame"
	"github.com/gpuexporter/gpu-exporter/internal/output/page"
	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// servePage is a server.Pager.
func (p *Pipeline) servePage(w io.Writer, withWorkloads bool) error {
	o := page.Options{Served: true, Live: !p.options.ServesTotals}
	switch {
	case !withWorkloads:
		return page.Write(w, o, p.pageOfDevices())
	case p.options.ServesTotals:
		return page.Write(w, o, p.pageOfWholeRun("From files, which a replay has read."))
	}

	run := page.Run{About: p.aboutRun(), Stacks: p.stacks()}
	o.AsksForStacks = p.profiles.whole == nil
	// What could be gathered is still of use.
	if p.options.JobsComeAndGo {
		families, _ := p.Gather()
		run.Run = report.Scraped(totals.New(families))
	} else {
		families, _ := p.metrics.totals().Gather()
		run.Run = report.RunOf(totals.New(families))
	}
	return page.Write(w, o, run)
}

// writeReport writes the page of a run that has ended.
func (p *Pipeline) writeReport(w io.Writer) error {
	return page.Write(w, page.Options{}, p.pageOfWholeRun(p.aboutRun()))
}

func (p *Pipeline) pageOfWholeRun(about string) page.Run {
	run := page.Run{Run: report.RunOf(p.JobTotals()), Stacks: p.stacks(), About: about}
	run.Devices = totalsOf(p.overall)
	return run
}

// pageOfDevices is for another host, where the workloads are private.
func (p *Pipeline) pageOfDevices() page.Run {
	families, _ := p.metrics.registry.Gather()
	isOther := func(f *dto.MetricFamily) bool { return !strings.HasPrefix(f.GetName(), "gpu_device_") }
	run := report.RunOf(totals.New(slices.DeleteFunc(families, isOther)))
	run.Missing = []string{"Workloads, which this exporter shows only on its own host"}
	return page.Run{Run: run, About: p.aboutRun()}
}

func (p *Pipeline) aboutRun() string {
	if p.options.About != "" {
		return p.options.About
	}
	host, _ := os.Hostname()
	began := p.began.UTC().Format(time.DateTime)
	now := time.Now().UTC().Format(time.DateTime)
	return fmt.Sprintf("Watched on %s, from %s to %s UTC.", text.Label(host), began, now)
}

// stacks returns the time of the whole run by stack, if that is kept.
func (p *Pipeline) stacks() flame.Times {
	if p.profiles.whole == nil {
		return flame.Times{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.profiles.whole.Flame()
}

func totalsOf(devices *device.Overall) *totals.Totals {
	registry := prometheus.NewRegistry()
	registry.MustRegister(device.Collector(devices))
	families, _ := registry.Gather()
	return new(totals.New(families))
}

// ReadPage is [ReadRun] with the stacks and the devices' readings too.
func ReadPage(paths []string, o exporter.Options) (page.Run, error) {
	devices := &device.Overall{}
	all, err := readRunFiles(paths, runOptions{Options: o, devices: devices, withStacks: true})
	run, counted := mergeFiles(all)
	run.Devices = totalsOf(devices)

	var stacks flame.Times
	for _, f := range counted {
		stacks.Add(f.stacks)
	}
	return page.Run{Run: run, Stacks: stacks, About: aboutFiles(all)}, err
}

func aboutFiles(all []*runFile) string {
	const most = 3

	var names []string
	for _, f := range all[:min(len(all), most)] {
		names = append(names, f.name)
	}
	if len(all) > most {
		names = append(names, fmt.Sprintf("and %d more files", len(all)-most))
	}
	return "From " + strings.Join(names, ", ") + "."
}
