package dcgm

import (
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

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
	options  Options
	fields   []Field
	families []*metric.Family // by field
	state    *device.State
	watcher  *pods.Watcher
}

// NewCollector returns a collector of a state's readings.
func NewCollector(set Set, state *device.State, watcher *pods.Watcher, o Options) *Collector {
	c := &Collector{options: o, fields: set.Fields, state: state, watcher: watcher}
	for _, f := range set.Fields {
		c.families = append(c.families, metric.New(types[f.Type], f.Name, f.Help))
	}
	return c
}

// subject is what one set of labels describes: a GPU or a MIG instance, with one of its users.
type subject struct {
	gpu    *device.GPU
	part   *device.Part
	user   pods.User
	shared bool // other pods use the part too
}

// Describe implements prometheus.Collector.
func (c *Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(ch chan<- prometheus.Metric) {
	gpus := c.state.GPUs()
	allocations, _ := c.watcher.Latest()
	usersByUUID, _ := device.Assign(gpus, allocations)

	for _, g := range gpus {
		for _, part := range partsOf(&g) {
			users := c.usersToShow(usersByUUID[part.UUID])
			for _, user := range users {
				shared := len(users) > 1 && user.Pod != ""
				c.collect(ch, subject{gpu: &g, part: &part, user: user, shared: shared})
			}
		}
	}
}

// partsOf returns the first compute instance of each GPU instance, or else the whole GPU.
func partsOf(g *device.GPU) []device.Part {
	if len(g.Instances) == 0 {
		return []device.Part{g.Part}
	}
	var parts []device.Part
	for _, instance := range g.Instances {
		if !slices.ContainsFunc(parts, func(p device.Part) bool { return p.Instance == instance.Instance }) {
			parts = append(parts, instance)
		}
	}
	return parts
}

// usersToShow returns those for whom a part's series are repeated. Batch jobs all get theirs.
func (c *Collector) usersToShow(users []pods.User) []pods.User {
	switch {
	case len(users) == 0:
		return []pods.User{{}}
	case c.options.RepeatForPods || users[0].Job != "":
		return users
	default:
		return users[:1]
	}
}

func (c *Collector) collect(ch chan<- prometheus.Metric, s subject) {
	common := c.labels(s)
	recent := c.recentXIDs(s)
	for i, f := range c.fields {
		family := c.families[i]
		switch {
		case f.Type == labelType:
		case f.spelling == lastXID:
			sendLastXID(ch, family, common, recent)
		case f.spelling == xidTotal:
			sendCounts(ch, family, common, s.gpu.XIDCountsOf(s.part))
		case f.spelling == xidCount:
			window := strconv.FormatInt(c.options.XIDWindow.Milliseconds(), 10)
			sendCounts(ch, family, common.with("window_size_in_ms", window), countByCode(recent))
		default:
			if value, known := f.value(s); known {
				ch <- family.With(common, value)
			}
		}
	}
}

func (c *Collector) recentXIDs(s subject) []device.XID {
	tooOld := func(x device.XID) bool { return time.Since(x.Time) > c.options.XIDWindow }
	return slices.DeleteFunc(slices.Clone(s.gpu.XIDsOf(s.part)), tooOld)
}

func countByCode(xids []device.XID) map[uint32]int {
	counts := map[uint32]int{}
	for _, x := range xids {
		counts[x.Code]++
	}
	return counts
}

func codeText(code uint32) string { return strconv.FormatUint(uint64(code), 10) }

func sendLastXID(ch chan<- prometheus.Metric, family *metric.Family, common labels, recent []device.XID) {
	last := device.XID{Meaning: "No Error"}
	if len(recent) > 0 {
		last = recent[len(recent)-1]
	}
	ch <- family.With(common.with("err_code", codeText(last.Code), "err_msg", last.Meaning), float64(last.Code))
}

func sendCounts(ch chan<- prometheus.Metric, family *metric.Family, common labels, counts map[uint32]int) {
	if len(counts) == 0 {
		ch <- family.With(common, 0)
	}
	for code, count := range counts {
		ch <- family.With(common.with("xid", codeText(code)), float64(count))
	}
}
