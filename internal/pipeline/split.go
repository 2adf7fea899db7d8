package pipeline

import (
	"cmp"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// rankSplitter is a gpulog.Sink that keeps apart the metrics of each rank of each batch job.
type rankSplitter struct {
	options exporter.Options
	shared  []gpulog.Sink // outputs that take all ranks
	inOrder []*rank
	byKey   map[rankKey]*rank
	lastJob map[string]string // by rank
	idle    []*rank           // those in which a process has ended, the first of them first
}

// maxOpenRanks is far more than a node has. Past it, ranks that have ended keep only their totals, which take less
// memory. If one of those goes on after all, that is added up like another file.
const maxOpenRanks = 256

type rankKey struct{ job, name string }

type rank struct {
	rankKey
	stage   gpulog.Sink
	metrics *metrics
	spans   map[string]span // by workload
	running map[*gpulog.Process]bool
	isIdle  bool          // it is in the splitter's list
	closed  totals.Totals // once metrics is nil
}

// span is from the first work that a file shows to the last, in Unix nanoseconds.
type span struct{ from, until int64 }

func newRankSplitter(o exporter.Options) *rankSplitter {
	return &rankSplitter{options: o, byKey: map[rankKey]*rank{}, lastJob: map[string]string{}}
}

// Consume implements gpulog.Sink.
func (s *rankSplitter) Consume(b *gpulog.Batch) {
	key := rankKey{job: text.Label(b.Process.Job()), name: text.Label(b.Process.Rank())}
	if key.job == "" && b.Process.IsPool() { // a recording's sums do not say
		key.job = s.lastJob[key.name]
	}
	s.lastJob[key.name] = key.job

	r := s.byKey[key]
	if r == nil {
		r = &rank{rankKey: key, metrics: newMetrics(s.options), spans: map[string]span{}}
		r.running = map[*gpulog.Process]bool{}
		r.stage = analyse(s.options, append(r.metrics.sinks(), s.shared...)...)
		s.byKey[key] = r
		s.inOrder = append(s.inOrder, r)
	}
	r.stage.Consume(b)
	r.noteWork(b)

	if b.Exit == gpulog.Running {
		r.running[b.Process] = true
		return
	}
	delete(r.running, b.Process)
	if !r.isIdle {
		r.isIdle = true
		s.idle = append(s.idle, r)
	}
	s.closeIdleRanks()
}

func (s *rankSplitter) closeIdleRanks() {
	for len(s.byKey) > maxOpenRanks && len(s.idle) > 0 {
		r := s.idle[0]
		s.idle = s.idle[1:]
		r.isIdle = false
		if len(r.running) == 0 {
			*r = rank{rankKey: r.rankKey, closed: r.totals()}
			delete(s.byKey, r.rankKey)
		}
	}
}

func (r *rank) noteWork(b *gpulog.Batch) {
	until := analysis.TimeOf(b)
	if len(b.Work) == 0 || until == 0 {
		return
	}
	from := until
	if first := &b.Work[0]; first.Flags&gpulog.Folded == 0 && first.Start > 0 {
		from = min(from, first.Start)
	}

	workload := text.Label(b.Process.Workload())
	known := r.spans[workload]
	r.spans[workload] = span{from: min(from, cmp.Or(known.from, from)), until: max(until, known.until)}
}

// totals gives a rank the active time that a straggler is measured against, even if its launches were not followed, as
// in PyTorch's traces and in old recordings.
func (r *rank) totals() totals.Totals {
	const active = "gpu_workload_active_seconds_total"

	if r.metrics == nil {
		return r.closed
	}
	families := jobFamilies(r.metrics.totals())
	if slices.ContainsFunc(families, func(f *dto.MetricFamily) bool { return f.GetName() == active }) {
		return totals.New(families)
	}

	family := &dto.MetricFamily{Name: new(active)}
	for workload, s := range r.spans {
		family.Metric = append(family.Metric, &dto.Metric{
			Label:   []*dto.LabelPair{{Name: new("rank"), Value: new(r.name)}, {Name: new("workload"), Value: &workload}},
			Counter: &dto.Counter{Value: new(time.Duration(s.until - s.from).Seconds())},
		})
	}
	return totals.New(append(families, family))
}
