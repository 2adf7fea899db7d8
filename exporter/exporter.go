// Package exporter turns batches of records into Prometheus metrics.
//
// An [Exporter] is a gpulog.Sink, and both a prometheus.Collector and a prometheus.Gatherer.
package exporter

import (
	"cmp"
	"math"
	"math/rand/v2"
	"regexp"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// Options configure an [Exporter]. The zero value keeps a pod within about 1,000 series.
type Options struct {
	// MaxKernels is how many kernels get series of their own: 128 by default, and all if negative.
	// The caps on graphs, regions, log sites and values are in proportion to it.
	MaxKernels int
	// Expiry is how long an idle series, or a workload that has ended, stays after a scrape has shown it:
	// 10 minutes by default, and for ever if negative.
	Expiry time.Duration
	// KernelsByDevice adds a uuid label to the kernel metrics.
	KernelsByDevice bool
	// ClassicBuckets adds classic buckets to the native histograms.
	ClassicBuckets bool
	// Communication matches the names of kernels that communicate, besides those whose names say so.
	Communication []*regexp.Regexp
	// Workload, if set, has its totals of errors and drops from the start, before any process of it.
	Workload string
}

const (
	defaultMaxKernels = 128
	defaultExpiry     = 10 * time.Minute

	noCap    = math.MaxInt32
	noExpiry = time.Duration(math.MaxInt64)
)

func (o Options) withDefaults() Options {
	o.MaxKernels = cmp.Or(o.MaxKernels, defaultMaxKernels)
	if o.MaxKernels < 0 {
		o.MaxKernels = noCap
	}
	o.Expiry = cmp.Or(o.Expiry, defaultExpiry)
	if o.Expiry < 0 {
		o.Expiry = noExpiry
	}
	return o
}

// output lets Exporter embed an analysis.Output without exporting the field.
type output = analysis.Output

// Exporter holds the series. Its methods may be called from any goroutine.
type Exporter struct {
	*output
	options Options

	mu        sync.Mutex // guards what follows, and the rows of the tables
	tables    tableSet
	warmUp    warmUpTables
	processes map[*gpulog.Process]*process
	workloads map[string]*workload
	ranks     ranks
	clock     uint64 // counts events, to put them in order

	kernels        map[kernelKey]*kernel // with the processes' caches, it finds the rows of records
	cacheMemory    quota.Account
	cachesFull     bool
	cachesWereFull bool       // since the last scrape
	random         *rand.Rand // with a fixed seed, so that a replay gives the same series each time
}

// New returns an exporter with no series.
func New(o Options) *Exporter {
	e := &Exporter{
		options:     o.withDefaults(),
		processes:   map[*gpulog.Process]*process{},
		workloads:   map[string]*workload{},
		warmUp:      warmUpTables{},
		ranks:       newRanks(),
		kernels:     map[kernelKey]*kernel{},
		cacheMemory: quota.Account{Use: quota.Series},
		random:      rand.New(rand.NewPCG(0, 0)),
	}
	needs := analysis.NeedBusy | analysis.NeedWarmUp | analysis.NeedStacks
	e.output = analysis.NewOutput(analysis.Options{Communication: o.Communication}, needs, e.read)

	for id := range e.tables {
		e.tables[id] = newLiveTable(layoutOf(catalog.ID(id), o), e.options)
	}

	if o.Workload != "" {
		e.workload(o.Workload).running++ // so that it never ends
	}
	return e
}

// Consume implements gpulog.Sink.
func (e *Exporter) Consume(b *gpulog.Batch) { e.output.Consume(b) }

// read adds an analysed batch to the series.
func (e *Exporter) read(b *gpulog.Batch, found *analysis.Findings) {
	e.mu.Lock()
	defer e.mu.Unlock()

	// The monitor of devices is no workload, and its readings have a collector of their own. Only a damaged recording
	// gives it losses, and those are counted like any.
	if b.Process.IsMonitor() {
		if len(b.Losses) > 0 {
			w := e.workload(b.Process.Workload())
			w.addLosses(b.Losses)
			e.noteNews(w)
		}
		return
	}

	p := e.processes[b.Process]
	if p == nil {
		p = e.newProcess(b.Process, found.Classes)
		e.processes[b.Process] = p
	}

	graphOwner := p.graphOwner(b)
	graphOwner.graphs.Begin(b, found.Classes, found.Now)
	p.addWork(b.Work, graphOwner.graphs)
	p.addSamples(b.Samples)
	graphOwner.trimGraphs()
	p.addBusyTime(found.Busy.Gains())
	p.addIdleTime(found)
	p.addLines(found)
	p.addSteps(found.Steps.Gain(), p.tables[catalog.Steps].row)
	p.addWarmUp(found)
	p.addRegions(b.Regions)
	p.addRegionWork(b.RegionTimes)
	p.addMemory(b.Memory)
	p.addLogs(b.Logs, b.Tallies)
	p.addResults(b)
	p.addFlight(b.Progress, &found.Flight, found.Recovered())
	p.addCrash(found.Crashes.New)
	p.addCollectives(b.Collectives)
	p.countOtherKinds(b)
	p.workload.addLosses(b.Losses)
	p.setCapture(b.Capture)
	p.setMode(b.Status)

	if b.Exit != gpulog.Running {
		p.end(b.Status)
		delete(e.processes, b.Process)
	}
	e.noteNews(p.workload)
	e.freeMemory()
}

// tick returns a number that is higher than any before it.
func (e *Exporter) tick() uint64 {
	e.clock++
	return e.clock
}

// freeMemory runs between batches, when nothing holds on to a row or a cache.
func (e *Exporter) freeMemory() {
	if e.cachesFull {
		e.clearCaches()
	}
	if !isOverBudget() {
		return
	}

	// The history gives way first: it only loses names, and no scrape shows it.
	for _, t := range e.tables {
		t.history.relieve()
	}
	for _, h := range e.warmUp {
		h.relieve()
	}
	for _, t := range e.tables {
		if isOverBudget() {
			t.relieve()
		}
	}
}
