package waste

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	step = 10 * time.Second // between readings

	seconds = "gpu_usage_seconds_total"
	joules  = "gpu_usage_joules_total"
	tensor  = "gpu_usage_clocked_tensor_seconds_total"

	energy   = "energy_joules_total"
	graphics = "graphics_active_ratio"
)

// node is a ledger's devices and schedulers, which a test changes at will.
type node struct {
	t        testing.TB
	ledger   *Ledger
	registry *prometheus.Registry

	gpus     []device.GPU
	held     []pods.Allocation
	coverage pods.Coverage
}

func newNode(t testing.TB, o Options, gpus ...device.GPU) *node {
	n := &node{t: t, gpus: gpus, coverage: pods.Complete, registry: prometheus.NewPedanticRegistry()}
	o.Interval = step
	n.ledger = New(n, n, o)
	n.registry.MustRegister(n.ledger.Collector())
	return n
}

// withGPU runs a test on a virtual clock, with a GPU that has had its first reading.
func withGPU(t *testing.T, o Options, test func(n *node, g *device.GPU)) {
	synctest.Test(t, func(t *testing.T) {
		n := newNode(t, o, newGPU("GPU-0"))
		n.report(&n.gpus[0])
		test(n, &n.gpus[0])
	})
}

func newGPU(uuid string) device.GPU {
	values := device.Values{device.Up: 1, graphics: 0, energy: 1e6, "memory_used_bytes": 0}
	return device.GPU{Part: device.Part{UUID: uuid, Values: values}}
}

func (n *node) GPUs() []device.GPU {
	gpus := slices.Clone(n.gpus)
	for i := range gpus {
		gpus[i].Values = maps.Clone(gpus[i].Values)
	}
	return gpus
}

func (n *node) Allocations() ([]pods.Allocation, pods.Coverage) { return n.held, n.coverage }

// report tells the ledger that a GPU has been read.
func (n *node) report(g *device.GPU) {
	monitor := gpulog.NewProcess(nil)
	monitor.Devices[0] = gpulog.Facts{"uuid": g.UUID}
	n.ledger.Consume(&gpulog.Batch{Process: monitor, Readings: make([]gpulog.Reading, 1)})
}

// pass lets one interval pass, in which each GPU draws some power, and reads them.
func (n *node) pass(watts float64) {
	time.Sleep(step)
	for i := range n.gpus {
		g := &n.gpus[i]
		if _, found := g.Values[energy]; found {
			g.Values[energy] += watts * step.Seconds()
		}
		n.report(g)
	}
}

// values holds series by the values of their labels that are not empty: the state, then the others by name.
type values = map[string]float64

func (n *node) series(family string) map[string]*dto.Metric {
	all := map[string]*dto.Metric{}
	for _, f := range testkit.Must(n.registry.Gather())(n.t) {
		if f.GetName() != family {
			continue
		}
		for _, m := range f.GetMetric() {
			words := []string{metric.Label(m, "state")}
			for _, pair := range m.GetLabel() {
				if pair.GetName() != "state" && pair.GetValue() != "" {
					words = append(words, pair.GetValue())
				}
			}
			all[strings.TrimSpace(strings.Join(words, " "))] = m
		}
	}
	return all
}

// expect compares the series of a family that are not 0.
func (n *node) expect(family string, want values) {
	n.t.Helper()
	got := values{}
	for name, m := range n.series(family) {
		if metric.Value(m) != 0 {
			got[name] = metric.Value(m)
		}
	}
	testkit.Equal(n.t, family, got, want, cmpopts.EquateApprox(1e-9, 0))
}

// pod returns an allocation to a pod that is alone in its namespace.
func pod(name, id string) pods.Allocation {
	return pods.Allocation{Device: id, User: pods.User{Namespace: name, Pod: name}}
}

func job(name, id string) pods.Allocation {
	return pods.Allocation{Device: id, User: pods.User{Job: name}}
}

func process(o pods.Owner, utilization float64) device.Usage {
	return device.Usage{Owner: o, Values: device.Values{device.ProcessUtilization: utilization}}
}

// instance returns a compute instance with some of the slices of its GPU instance.
func instance(uuid string, id int, own, all float64, readings device.Values) device.Part {
	values := device.Values{device.MIGComputeSlices: own, device.MIGSlices: all}
	maps.Copy(values, readings)
	return device.Part{UUID: uuid, Instance: id, Values: values}
}

// partitionInto turns MIG on. The GPU keeps only the readings that are not its instances'.
func partitionInto(g *device.GPU, total float64, instances ...device.Part) {
	g.Values = device.Values{device.Up: 1, energy: g.Values[energy], device.MIGSlices: total}
	g.Instances = instances
}
