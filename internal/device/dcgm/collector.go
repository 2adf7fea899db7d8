//go:build cgo && linux

package dcgm

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// Options are dcgm-exporter's choices of labels.
type Options struct {
	Hostname      string // empty leaves the labels out
	OldLabels     bool   // uuid, pod_name and so on
	DashedModel   bool
	RepeatForPods bool // a shared GPU's series come once for each pod, and not for the first alone
	XIDWindow     time.Duration
}

// Collector serves a set of fields. It is unchecked, since its labels vary between series.
type Collector struct {
	Options
	set      Set
	families []*metric.Family
	monitor  *device.Monitor
	watcher  *pods.Watcher
}

// NewCollector returns a collector of a monitor's readings.
func NewCollector(set Set, m *device.Monitor, w *pods.Watcher, o Options) *Collector {
	c := &Collector{Options: o, set: set, monitor: m, watcher: w}
	for _, f := range set.Fields {
		c.families = append(c.families, metric.New(types[f.Type], f.Name, f.Help))
	}
	return c
}

// Describe implements prometheus.Collector.
func (c *Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(ch chan<- prometheus.Metric) {
	gpus := c.monitor.GPUs()
	allocations, _ := c.watcher.Latest()
	users, _ := device.Assign(gpus, allocations)
	for _, g := range gpus {
		parts := slices.DeleteFunc(slices.Clone(g.Instances), func(p device.Part) bool { return p.Values == nil })
		if len(parts) == 0 {
			parts = []device.Part{g.Part}
		}
		for _, p := range parts {
			all := users[p.UUID]
			if len(all) == 0 {
				all = []pods.User{{}}
			} else if !c.RepeatForPods && all[0].Job == "" {
				all = all[:1]
			}
			for _, u := range all {
				c.collect(ch, series{&g, &p, u, len(all) > 1 && u.Pod != ""})
			}
		}
	}
}

// series is one set of labels.
type series struct {
	gpu    *device.GPU
	part   *device.Part
	user   pods.User
	shared bool
}

type labels []*dto.LabelPair

// with returns more labels, sorted. It leaves out those with no value.
func (l labels) with(pairs ...string) labels {
	l = slices.Clone(l)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			l = append(l, &dto.LabelPair{Name: &pairs[i], Value: &pairs[i+1]})
		}
	}
	slices.SortFunc(l, func(a, b *dto.LabelPair) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return l
}

func (c *Collector) labels(s series) labels {
	g, index, model := s.gpu, strconv.Itoa(s.gpu.Index), s.gpu.Texts["DEV_NAME"]
	if c.DashedModel {
		model = strings.Join(strings.Fields(model), "-")
	}
	// The host's label changed its case in dcgm-exporter 4.8.3, and dashboards use either.
	pairs := []string{
		"gpu", index, "pci_bus_id", g.Texts["DEV_PCI_BUSID"], "device", "nvidia" + index, "modelName", model,
		"Hostname", c.Hostname, "hostname", c.Hostname, "hpc_job", s.user.Job,
	}
	if c.OldLabels {
		pairs = append(pairs, "uuid", g.UUID, "pod_name", s.user.Pod, "pod_namespace", s.user.Namespace, "container_name", s.user.Container)
	} else {
		pairs = append(pairs, "UUID", g.UUID, "pod", s.user.Pod, "namespace", s.user.Namespace, "container", s.user.Container)
	}
	if s.part.UUID != g.UUID {
		pairs = append(pairs, "GPU_I_PROFILE", s.part.Profile, "GPU_I_ID", strconv.Itoa(s.part.Instance))
	}
	for _, f := range c.set.Fields {
		if f.Type != "label" {
			continue
		}
		if v := f.value(s); !math.IsNaN(v) {
			pairs = append(pairs, f.Name, strconv.FormatFloat(v, 'f', -1, 64))
		} else {
			pairs = append(pairs, f.Name, g.Texts[f.source])
		}
	}
	return labels{}.with(pairs...)
}

func (c *Collector) collect(ch chan<- prometheus.Metric, s series) {
	base := c.labels(s)
	recent := slices.DeleteFunc(slices.Clone(s.gpu.XIDs), func(x device.XID) bool { return time.Since(x.Time) > c.XIDWindow })
	for i, f := range c.set.Fields {
		family := c.families[i]
		switch {
		case f.Type == "label":
		case f.source == lastXID && len(recent) == 0:
			ch <- family.With(base.with("err_code", "0", "err_msg", "No Error"), 0)
		case f.source == lastXID:
			x := recent[len(recent)-1]
			ch <- family.With(base.with("err_code", strconv.FormatUint(x.Code, 10), "err_msg", x.Meaning()), float64(x.Code))
		case f.source == xidTotal:
			sendCounts(ch, family, base, s.gpu.XIDCounts)
		case f.source == xidCount:
			counts := map[uint64]int{}
			for _, x := range recent {
				counts[x.Code]++
			}
			sendCounts(ch, family, base.with("window_size_in_ms", strconv.FormatInt(c.XIDWindow.Milliseconds(), 10)), counts)
		default:
			if v := f.value(s); !math.IsNaN(v) {
				ch <- family.With(base, v)
			}
		}
	}
}

func sendCounts(ch chan<- prometheus.Metric, family *metric.Family, l labels, counts map[uint64]int) {
	if len(counts) == 0 {
		ch <- family.With(l, 0)
	}
	for code, n := range counts {
		ch <- family.With(l.with("xid", strconv.FormatUint(code, 10)), float64(n))
	}
}

// value returns a reading in DCGM's unit, or NaN. A MIG instance repeats what only its GPU has.
func (f *Field) value(s series) float64 {
	values := s.gpu.Values
	if f.reading >= 0 && device.Readings[f.reading].Sliced {
		values = s.part.Values
	}
	if f.reading < 0 || values == nil {
		return math.NaN()
	}
	v := values[f.reading]
	if s.shared && (f.source == "DEV_GPU_UTIL" || f.source == "DEV_FB_USED") {
		v = podsShare(s, f.source == "DEV_FB_USED", v)
	}
	if v *= f.factor; strings.HasPrefix(f.source, "DEV_FB_") && f.factor < 1 {
		return math.Floor(v)
	}
	if f.factor != 1 && math.Abs(v-math.Round(v)) < 1e-6 { // it was whole before it went to base units
		return math.Round(v)
	}
	return v
}

// podsShare returns one pod's part of a shared GPU's figure, if the pods of its processes can be seen.
func podsShare(s series, memory bool, whole float64) (sum float64) {
	for _, p := range s.part.Processes {
		switch {
		case p.Pod == "":
			return math.NaN()
		case p.Pod != s.user.Pod || p.Namespace != s.user.Namespace:
		case memory:
			sum += p.MemoryBytes
		default:
			sum += p.Utilization
		}
	}
	if len(s.part.Processes) == 0 && whole != 0 {
		return math.NaN()
	}
	return sum
}
