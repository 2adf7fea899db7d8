package pipeline

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

var summedTotal = metric.New(metric.Counter, "gpu_exporter_summed_records_total",
	"Records that were read from a recording as sums. They are in the metrics, but have no spans and no lines.")

// summedRecords counts the records that a recording kept only as sums. It has no series until there is one.
type summedRecords struct{ count atomic.Uint64 }

// Consume implements gpulog.Sink.
func (s *summedRecords) Consume(b *gpulog.Batch) {
	if hasSums(b) {
		_, summed := countRecords(b)
		s.count.Add(summed)
	}
}

// hasSums spares exact timers' batches a pass over their records. A recording never has sums and single records in
// one batch.
func hasSums(b *gpulog.Batch) bool {
	ofWork := len(b.Work) > 0 && b.Work[0].Flags&gpulog.Folded != 0
	ofSamples := len(b.Samples) > 0 && b.Samples[0].Work.Flags&gpulog.Folded != 0
	ofRegions := len(b.Regions) > 0 && b.Regions[0].Flags&gpulog.RegionFolded != 0
	return ofWork || ofSamples || ofRegions || len(b.Tallies) > 0
}

func (s *summedRecords) collector() prometheus.Collector {
	return metric.Func{Families: []*metric.Family{summedTotal}, Read: func(ch chan<- prometheus.Metric) {
		if count := s.count.Load(); count > 0 {
			ch <- summedTotal.Sample(float64(count))
		}
	}}
}

// countRecords returns how many records of work, samples, regions and logs a batch stands for, and how many of those
// are sums.
func countRecords(b *gpulog.Batch) (all, summed uint64) {
	for i := range b.Work {
		w := &b.Work[i]
		records := analysis.RecordsIn(b.Process, w)
		all += records
		if w.Flags&gpulog.Folded != 0 && !w.Kind.FromQUDA() { // QUDA's rows were never anything but sums
			summed += records
		}
	}
	for i := range b.Samples {
		s := &b.Samples[i]
		all += s.Timed()
		if s.Work.Flags&gpulog.Folded != 0 {
			summed += s.Timed()
		}
	}
	for i := range b.Regions {
		r := &b.Regions[i]
		if r.Flags&gpulog.RegionOpen == 0 {
			all += uint64(r.Count)
		}
		if r.Flags&gpulog.RegionFolded != 0 {
			summed += uint64(r.Count)
		}
	}
	for i := range b.Logs {
		all += uint64(b.Logs[i].Len())
	}
	for _, tally := range b.Tallies {
		all += tally.Records
		summed += tally.Records
	}
	return all, summed
}
