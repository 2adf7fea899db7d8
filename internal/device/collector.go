package device

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

var liveFamilies = []*metric.Family{
	allocationInfo, sxidErrors, driverUp, kernelLogUp, attributionUp, attributionUnmatched,
}

// Collector serves the readings and XIDs of a [State] or an [Overall] under the native names.
func Collector(state interface{ GPUs() []GPU }) prometheus.Collector {
	recorded := slices.DeleteFunc(Families(), func(f *metric.Family) bool { return slices.Contains(liveFamilies, f) })
	return metric.Func{Families: recorded, Read: func(ch chan<- prometheus.Metric) {
		for _, g := range state.GPUs() {
			series := gpuSeries{ch: ch, gpu: &g, index: strconv.Itoa(g.Index)}
			series.sendXIDs()
			series.sendPart(&g.Part, "")
			for i := range g.Instances {
				series.sendPart(&g.Instances[i], g.UUID)
			}
		}
	}}
}

// gpuSeries sends the series of one GPU.
type gpuSeries struct {
	ch    chan<- prometheus.Metric
	gpu   *GPU
	index string
}

func (s gpuSeries) send(family *metric.Family, value float64, uuid string, labels ...string) {
	s.ch <- family.Sample(value, append([]string{uuid, s.index}, labels...)...)
}

// sendXIDs puts an error on its instance if that is known, and otherwise on the GPU.
func (s gpuSeries) sendXIDs() {
	g := s.gpu
	totals := map[string]int{}
	for _, part := range g.parts() {
		totals[part.UUID] = 0
	}
	counts := map[XIDKind]XIDCount{}
	for kind, count := range g.XIDCounts {
		shown := XIDKind{Code: kind.Code, Place: Place{UUID: cmp.Or(kind.UUID, g.UUID)}}
		counts[shown] = count.plus(counts[shown])
		totals[shown.UUID] += count.Errors
	}

	for kind, count := range counts {
		byCode := xidsByCode.Sample(float64(count.Errors), kind.UUID, s.index, strconv.FormatUint(uint64(kind.Code), 10))
		byCode.Created = timestamppb.New(count.Since)
		s.ch <- byCode
	}
	for uuid, total := range totals {
		s.send(xidErrors, float64(total), uuid)
	}
	if len(g.XIDs) > 0 {
		last := g.XIDs[len(g.XIDs)-1]
		s.send(lastXID, float64(last.Time.UnixMilli())/1e3, g.UUID)
	}
}

func (s gpuSeries) sendPart(p *Part, parent string) {
	facts := s.gpu.Facts
	s.send(gpuInfo, 1, p.UUID, facts[FactName], facts[FactDriver], facts[FactBusID], parent, p.Profile)

	for name, value := range p.Values {
		family, label := MetricOf(name)
		switch {
		case family == nil:
		case len(family.Labels) == len(gpuUp.Labels):
			s.send(family, value, p.UUID)
		default:
			s.send(family, value, p.UUID, label)
		}
	}

	for _, u := range p.Usage {
		if bytes, known := u.Values[ProcessMemory]; known {
			s.send(ownerMemory, bytes, p.UUID, u.Workload, u.Namespace, u.Pod, u.Job)
		}
		if share, known := u.Values[ProcessUtilization]; known {
			s.send(ownerUtilization, share, p.UUID, u.Workload, u.Namespace, u.Pod, u.Job)
		}
	}
}

// LiveCollector serves what only a running exporter knows: whether the driver answers, and who was given each device.
func LiveCollector(monitor *Monitor, state *State, watcher *pods.Watcher) prometheus.Collector {
	return metric.Func{Families: liveFamilies, Read: func(ch chan<- prometheus.Metric) {
		ch <- driverUp.Sample(oneIf(monitor.DriverError() == nil))
		ch <- kernelLogUp.Sample(oneIf(monitor.KernelLogError() == nil))
		monitor.switches.collect(ch)

		allocations, sources := watcher.Latest()
		if len(sources) == 0 {
			return
		}
		for source, err := range sources {
			ch <- attributionUp.Sample(oneIf(err == nil), source)
		}

		usersByUUID, unmatched := Assign(state.GPUs(), allocations)
		ch <- attributionUnmatched.Sample(float64(unmatched))
		for uuid, users := range usersByUUID {
			for _, u := range users {
				ch <- allocationInfo.Sample(1, uuid, u.Namespace, u.Pod, u.Container, u.Job)
			}
		}
	}}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
