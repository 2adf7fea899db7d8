package waste

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// increases adds up a family as Prometheus would: each series from the zero at its creation to its last scrape.
type increases map[string]float64

func (all increases) scrape(n *node, family string) (series int) {
	scraped := n.series(family)
	for name, m := range scraped {
		key := name + m.GetCounter().GetCreatedTimestamp().AsTime().String()
		if !(metric.Value(m) >= all[key]) {
			n.t.Fatalf("%s{%s} went from %v to %v", family, name, all[key], metric.Value(m))
		}
		all[key] = metric.Value(m)
	}
	return len(scraped)
}

func (all increases) sum() (sum float64) {
	for _, value := range all {
		sum += value
	}
	return sum
}

// schedule changes a node at random, and knows the energy that its boards have used.
type schedule struct {
	*node
	*rand.Rand
	counters []float64 // of the boards
	read     []float64 // when they were last read
	used     float64
	jobs     int
}

func (s *schedule) oneIn(n int) bool { return s.IntN(n) == 0 }

// work gives a GPU or an instance its readings, its holders and its processes.
func (s *schedule) work(p *device.Part) {
	if !s.oneIn(5) {
		p.Values[graphics] = min(1, max(0, 2*s.Float64()-0.5))
	}
	p.Values["memory_used_bytes"] = float64(s.IntN(2) << 30)
	for share := range s.IntN(4) {
		s.jobs += s.IntN(2)
		name := strconv.Itoa(s.jobs)
		if !s.oneIn(4) {
			s.held = append(s.held, job(name, fmt.Sprint(p.UUID, "::", share)))
		}
		if s.oneIn(2) {
			p.Usage = append(p.Usage, process(pods.Owner{Job: name}, s.Float64()*float64(s.IntN(2))))
		}
	}
}

// draw lets a board use energy, of which its next reading will tell.
func (s *schedule) draw(i int, length time.Duration) {
	gain := (60 + 600*s.Float64()) * length.Seconds()
	if s.counters[i] == s.read[i] && s.read[i] > 2*gain && s.oneIn(50) { // a reset
		s.counters[i] = 0
	}
	s.counters[i] += gain
	s.used += gain
}

// readGPU gives a GPU new readings, or with faults perhaps none.
func (s *schedule) readGPU(i int, faults bool) {
	g := &s.gpus[i]
	g.Part = device.Part{UUID: g.UUID, Values: device.Values{device.Up: 1}}
	g.Instances = nil
	switch {
	case faults && s.oneIn(15):
		g.Values[device.Up] = 0
		return
	case faults && s.oneIn(15):
		g.Values = nil
		return
	case s.oneIn(3):
		g.Values[device.MIGSlices] = 7
		for j, size := range [][2]float64{{1, 3}, {2, 3}, {2, 2}, {1, 1}, {1, 1}}[:s.IntN(6)] {
			g.Instances = append(g.Instances, instance(fmt.Sprint("MIG-", i, j), max(j, 1), size[0], size[1], nil))
			s.work(&g.Instances[j])
		}
	default:
		s.work(&g.Part)
	}

	if s.oneIn(15) {
		g.Values[device.Health] = float64(device.Reset)
	}
	// After a reset, a counter that has grown past its last reading cannot be told from one that never fell.
	if !faults || s.counters[i] < s.read[i] || !s.oneIn(10) {
		g.Values[energy] = s.counters[i]
		s.read[i] = s.counters[i]
	}
}

func (s *schedule) round(length time.Duration, faults bool) {
	time.Sleep(length)
	s.held = nil
	s.coverage = pods.Coverage(s.IntN(3))
	for i := range s.gpus {
		s.draw(i, length)
		s.readGPU(i, faults && s.counters[i] >= s.read[i])
		if g := &s.gpus[i]; g.Up() || s.oneIn(2) {
			s.report(g)
		}
	}
}

func TestRandomSchedulesAddUpToTimeAndEnergy(t *testing.T) {
	const gpus, maxOwners = 4, 40
	const mostSeries = (maxOwners + 2) * 5

	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &schedule{node: newNode(t, Options{MaxOwners: maxOwners}), Rand: rand.New(rand.NewPCG(seed, 0))}
				for i := range gpus {
					s.gpus = append(s.gpus, newGPU(fmt.Sprint("GPU-", i)))
					s.counters = append(s.counters, s.gpus[i].Values[energy])
					s.read = append(s.read, s.counters[i])
				}
				s.report(&s.gpus[0])
				began := time.Now()

				allSeconds := increases{}
				allJoules := increases{}
				for left := 500; left >= 0; left-- {
					lengths := []time.Duration{step, step, step, step, time.Millisecond, 5 * step}
					s.round(lengths[s.IntN(len(lengths))], left > 0)
					if left > 0 && !s.oneIn(6) {
						continue
					}
					if series := max(allSeconds.scrape(s.node, seconds), allJoules.scrape(s.node, joules)); series > mostSeries {
						t.Fatalf("%d series", series)
					}
					testkit.Near(t, "seconds", allSeconds.sum(), gpus*time.Since(began).Seconds(), 1e-9)
				}
				testkit.Near(t, "joules", allJoules.sum(), s.used, 1e-9)
				testkit.Equal(t, "places were used again", len(allSeconds) > 2*mostSeries, true)
			})
		})
	}
}
