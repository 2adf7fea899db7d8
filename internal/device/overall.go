package device

import (
	"strings"
	"sync"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Overall is a gpulog.Sink that sums up each GPU's readings over a whole run, since the last says nothing of a job.
// Its zero value is ready, and its methods may be called from any goroutine.
type Overall struct {
	state State // for the GPUs' facts and XIDs

	mu       sync.Mutex
	readings map[string]map[string]*spread // by stateKey and then by name
}

// spread is of all values of one reading.
type spread struct{ count, sum, least, most float64 }

func (s *spread) mean() float64    { return s.sum / s.count }
func (s *spread) lowest() float64  { return s.least }
func (s *spread) highest() float64 { return s.most }

// figureOf returns what stands for a reading's values, or nil for one that is not kept.
func figureOf(reading string) func(*spread) float64 {
	switch reading {
	case Up:
		return (*spread).lowest
	case "utilization_ratio", "power_watts":
		return (*spread).mean
	case "memory_used_bytes", "temperature_celsius/gpu", Health:
		return (*spread).highest
	}
	if strings.HasPrefix(reading, HealthProblem+"/") {
		return (*spread).highest
	}
	return nil
}

// Consume implements gpulog.Sink.
func (o *Overall) Consume(b *gpulog.Batch) {
	o.state.Consume(b)

	o.mu.Lock()
	defer o.mu.Unlock()
	for _, r := range b.Readings {
		name := b.Process.Name(r.Name)
		if r.Owner != 0 || figureOf(name) == nil {
			continue
		}
		facts := b.Process.Devices[r.Device]
		switch parent := facts[factParent]; {
		case parent == "":
			o.add(stateKey(text.Label(facts[factUUID]), facts.Int(factIndex)), text.Label(name), r.Value)
		case strings.HasPrefix(name, HealthProblem): // an instance's problems count in its GPU's health
			o.add(text.Label(parent), text.Label(name), r.Value)
		}
	}
}

func (o *Overall) add(gpu, reading string, value float64) {
	if o.readings == nil {
		o.readings = map[string]map[string]*spread{}
	}
	if o.readings[gpu] == nil {
		o.readings[gpu] = map[string]*spread{}
	}
	s := o.readings[gpu][reading]
	if s == nil {
		s = &spread{least: value, most: value}
		o.readings[gpu][reading] = s
	}
	s.count++
	s.sum += value
	s.least = min(s.least, value)
	s.most = max(s.most, value)
}

// GPUs returns the means of utilisation and power, the highest memory and temperature, and the worst health.
func (o *Overall) GPUs() []GPU {
	gpus := o.state.GPUs()

	o.mu.Lock()
	defer o.mu.Unlock()
	for i := range gpus {
		g := &gpus[i]
		g.Part = Part{UUID: g.UUID, Values: Values{}}
		g.Instances = nil
		for name, s := range o.readings[stateKey(g.UUID, g.Index)] {
			g.Values[name] = figureOf(name)(s)
		}
	}
	return gpus
}
