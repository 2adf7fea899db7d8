package exporter_test

import (
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	launchesTotal = "gpu_kernel_launches_total"
	secondsTotal  = "gpu_kernel_seconds_total"
	busyTotal     = "gpu_workload_busy_seconds_total"
)

// model runs random workloads through an exporter, and keeps the truth in plain sums.
type model struct {
	*rig
	random    *rand.Rand
	places    int
	began     time.Time
	running   []*gpulog.Process
	workloads int // names to choose from

	launches, regions float64
	launchesOf        map[seriesID]float64
	timeOf            map[seriesID]time.Duration
}

// watcher is a replica, and the truth since its last scrape.
type watcher struct {
	*replica
	timeBefore map[seriesID]time.Duration
}

func TestQueriesAgainstAModel(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { runModel(t, seed) })
		})
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func runModel(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 15))
	options := exporter.Options{
		MaxKernels: pick(random, 25, 40, 128),
		Expiry:     pick(random, 40*time.Second, 10*time.Minute, -1),
	}
	m := &model{
		rig:        newRig(t, options),
		random:     random,
		places:     options.MaxKernels,
		began:      time.Now(),
		workloads:  pick(random, 1, 5, 1000),
		launchesOf: map[seriesID]float64{},
		timeOf:     map[seriesID]time.Duration{},
	}

	served := server.New(m.Exporter, slog.New(slog.DiscardHandler)).HTTP()
	var watchers []*watcher
	if seed%6 != 0 { // otherwise nothing scrapes
		watchers = []*watcher{{replica: newReplica(t, served)}, {replica: newReplica(t, served)}}
	}

	// Each step is a scrape interval, in which the replicas come at different times.
	offset := time.Duration(1+random.IntN(14)) * time.Second
	for range 30 {
		quietIntervals := pick(random, 0, 0, 0, 0, 0, 4, 12)
		for interval := range 1 + quietIntervals {
			for i, pause := range []time.Duration{offset, 15*time.Second - offset} {
				time.Sleep(pause / 2)
				if interval == 0 {
					m.act()
				}
				time.Sleep(pause / 2)
				if watchers != nil {
					m.checkScrape(watchers[i])
				}
			}
		}
	}
	m.checkTotals()
}

// act starts or ends processes, and has those that run go through a phase.
func (m *model) act() {
	for range pick(m.random, 0, 0, 1, 3) {
		m.start(fmt.Sprint("job ", m.random.IntN(m.workloads)))
		m.process.Devices[0] = gpulog.Facts{"uuid": "GPU-0"}
		m.running = append(m.running, m.process)
	}
	for len(m.running) > 0 {
		m.process = pick(m.random, m.running...)
		m.phase()
		if m.random.IntN(2) == 0 {
			break
		}
	}
	for len(m.running) > pick(m.random, 0, 2, 4, 4) {
		m.process = m.running[0]
		m.running = m.running[1:]
		m.end(gpulog.Clean)
	}
}

// phase launches one of a few sets of kernels, which therefore recur. They overlap in time, and one may be far longer.
func (m *model) phase() {
	set := m.random.IntN(6)
	kernels := pick(m.random, 1, 8, 60, 300, 1500)
	longest := pick(m.random, time.Microsecond, time.Millisecond, 100*time.Millisecond)
	b := &gpulog.Batch{Process: m.process}

	for range kernels + m.random.IntN(50) {
		name := fmt.Sprintf("k%d_%d", set, m.random.IntN(kernels))
		duration := 1 + time.Duration(m.random.Int64N(int64(longest)))
		if m.random.IntN(kernels+20) == 0 {
			duration = min(duration*time.Duration(kernels), 400*time.Millisecond)
		}

		end := time.Now().UnixNano() - m.random.Int64N(int64(100*time.Millisecond))
		w := gpulog.Work{Name: m.process.Intern(name), Start: end - int64(duration), End: end, Count: 1}
		b.Work = append(b.Work, w)

		id := seriesID{family: launchesTotal, workload: m.process.Workload(), name: name}
		m.launches++
		m.launchesOf[id]++
		m.timeOf[id] += duration
	}

	for range pick(m.random, 0, 3, 200) {
		name := m.process.Intern(fmt.Sprint("request ", m.random.IntN(1000)))
		b.Regions = append(b.Regions, gpulog.Region{Name: name, End: 1000, Count: 1, Flags: gpulog.HasHostTime})
		m.regions++
	}
	m.Consume(b)
}

// hotKernels returns those with 5% of the time since an earlier state of m.timeOf.
func (m *model) hotKernels(before map[seriesID]time.Duration) []seriesID {
	var all time.Duration
	for id, total := range m.timeOf {
		all += total - before[id]
	}

	var hot []seriesID
	for id, total := range m.timeOf {
		if all > 0 && 20*(total-before[id]) >= all {
			hot = append(hot, id)
		}
	}
	return hot
}

func (m *model) checkScrape(w *watcher) {
	t := m.t
	w.scrape(t)

	testkit.Equal(t, "samples out of order", w.outOfOrder, 0)
	testkit.Equal(t, "increase() of launches", w.sumOfIncreases(launchesTotal), m.launches)
	testkit.Equal(t, "increase() of histograms", w.sumOfIncreases("gpu_kernel_duration_seconds"), m.launches)
	testkit.Equal(t, "increase() by workload", w.sumOfIncreases("gpu_workload_kernel_launches_total"), m.launches)
	testkit.Equal(t, "increase() of regions", w.sumOfIncreases("gpu_region_calls_total"), m.regions)

	for _, id := range m.hotKernels(w.timeBefore) {
		if !w.shown[id] {
			t.Errorf("%v has no series", id)
		}
	}
	w.timeBefore = maps.Clone(m.timeOf)

	named := 0
	for id := range w.shown {
		if id.family == launchesTotal && id.name != gpulog.Other {
			named++
			if w.increase[id] > m.launchesOf[id] {
				t.Errorf("%v grew by %v, of %v", id, w.increase[id], m.launchesOf[id])
			}
		}
		if id.family == busyTotal && id.workload != gpulog.Other && w.increase[id] > time.Since(m.began).Seconds() {
			t.Errorf("%v is %v s after %v", id, w.increase[id], time.Since(m.began))
		}
	}
	if named > m.places+128 {
		t.Errorf("%d kernels have series, under a cap of %d", named, m.places)
	}
	if t.Failed() {
		t.FailNow()
	}
}

func (m *model) checkTotals() {
	t := m.t
	var all time.Duration
	for _, total := range m.timeOf {
		all += total
	}

	totals := m.totals()
	testkit.Equal(t, "launches", sum(t, totals, launchesTotal), m.launches)
	testkit.Near(t, "seconds", sum(t, totals, secondsTotal), all.Seconds(), 1e-9)
	testkit.Equal(t, "regions", sum(t, totals, "gpu_region_calls_total"), m.regions)
	testkit.Equal(t, "records", sum(t, totals, "gpu_exporter_records_total"), m.launches+m.regions)

	if m.workloads <= m.places { // otherwise some are "other"
		seconds := totals.By(secondsTotal, "workload", "kernel")
		for _, id := range m.hotKernels(nil) {
			testkit.Near(t, id.name, seconds[id.workload+" "+id.name], m.timeOf[id].Seconds(), 0.05)
		}
	}
}
