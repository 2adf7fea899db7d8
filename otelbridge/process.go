package otelbridge

import (
	"hash/fnv"
	"math/bits"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/memory"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
)

// process is what the bridge keeps for one producer. A record passes three stages: choose decides
// whether it becomes a span, place finds its parents and trace, and flush sends it.
type process struct {
	*Bridge
	source *gpulog.Process
	seed   uint64
	serial uint64 // of spans of work
	now    int64  // the latest time that a batch has shown
	ending bool

	habits  [3][]habit // of kernels, of other work, and of regions
	memory  memory.History
	looks   map[lookKey]*look
	origins map[int]*origin // by device, or -1
	held    []*span         // chosen, and waiting for their parents
	skipped int
	tree
	linker
}

func (b *Bridge) newProcess(source *gpulog.Process) *process {
	h := fnv.New64a()
	_, _ = h.Write([]byte(source.Facts["session"]))
	p := &process{Bridge: b, source: source, seed: h.Sum64(), looks: map[lookKey]*look{}, origins: map[int]*origin{}}
	p.plant(source.Facts["TRACEPARENT"])
	return p
}

func (p *process) consume(b *gpulog.Batch) {
	p.ending = b.Exit != gpulog.Running
	p.now = max(p.now, b.Time)
	if n := len(b.Work); b.Time == 0 && n > 0 { // a file has only its records' times
		p.now = max(p.now, b.Work[n-1].End)
	}
	if p.logs != nil {
		p.takeLines(b)
	}
	if p.spans != nil {
		p.bucket.Fill(b.Time)
		p.memory.Add(b.Memory)
		p.chooseRegions(b)
		p.chooseWork(b)
		p.linkGraphLines()
		p.placeHeld()
		p.flush()
		p.options.Ledger.Skip(budget.Spans, budget.OverBudget, p.skipped)
		p.skipped = 0
	}
	if p.logs != nil {
		p.sendLines()
	}
}

// habit is how one kernel or region usually behaves.
type habit struct {
	ceiling int64 // the longest recent duration
	rareAt  int64 // when it will not have had a span for a while
}

const rareAfter = int64(10 * time.Second)

// maxHeld bounds the spans that wait for parents, when there is no budget to do it.
const maxHeld = 1 << 16

func (p *process) habit(kind int, id uint32) *habit {
	if int(id) >= len(p.habits[kind]) {
		p.habits[kind] = append(p.habits[kind], make([]habit, int(id)+1-len(p.habits[kind]))...)
	}
	return &p.habits[kind][id]
}

// notable is all that most records cost.
func (h *habit) notable(duration, now int64) bool {
	slow := duration > 2*h.ceiling
	h.ceiling = max(duration, h.ceiling-h.ceiling>>10)
	return slow || now >= h.rareAt
}

// admit decides on a record that lies in the given region.
func (p *process) admit(h *habit, priority budget.Priority, region uint64) bool {
	switch {
	case priority == budget.Urgent:
	case region&gpulog.InSampledTrace != 0:
		priority = max(priority, budget.Sampled)
	case region&gpulog.InTrace != 0 || p.unsampled:
		p.options.Ledger.Skip(budget.Spans, budget.NotSampled, 1)
		return false
	}
	if !p.bucket.Take(priority) {
		p.skipped++
		return false
	}
	h.rareAt = p.now + rareAfter
	return true
}

func priorityOf(notable bool) budget.Priority {
	if notable {
		return budget.Notable
	}
	return budget.Ordinary
}

func (p *process) chooseWork(b *gpulog.Batch) {
	analysed := map[int][]gpulog.Result{}
	for _, r := range b.Results {
		analysed[r.Work] = append(analysed[r.Work], r)
	}
	room, roomInTrace, roomIfNotable := p.room()
	skipped, unsampled, special := 0, 0, len(analysed) > 0
	for i := range b.Work {
		w := &b.Work[i]
		var h *habit
		if habits := p.habits[0]; w.Kind == gpulog.Kernel && int(w.Name) < len(habits) {
			h = &habits[w.Name]
		} else if w.Kind == gpulog.Kernel {
			h = p.habit(0, w.Name)
		} else {
			h = p.habit(1, (w.Graph+w.Name)%4096*8+uint32(w.Direction))
		}
		notable := h.notable(w.End-w.Start, p.now)
		if w.Graph == 0 && !(notable && roomIfNotable) && !room && !special && !p.mayBeWanted(w.Launch) {
			if bits := w.Region >> 62; bits == 0 && !p.unsampled || bits == 3 && !roomInTrace {
				skipped++
				continue
			} else if bits != 3 {
				unsampled++
				continue
			}
		}
		p.chooseOne(w, h, priorityOf(notable || analysed[i] != nil), analysed[i])
		room, roomInTrace, roomIfNotable = p.room()
	}
	p.skipped += skipped
	p.options.Ledger.Skip(budget.Spans, budget.NotSampled, unsampled)
}

func (p *process) room() (ordinary, sampled, notable bool) {
	return p.bucket.Has(budget.Ordinary), p.bucket.Has(budget.Sampled), p.bucket.Has(budget.Notable)
}

func (p *process) chooseOne(w *gpulog.Work, h *habit, priority budget.Priority, results []gpulog.Result) {
	if w.Flags&gpulog.Folded != 0 || w.Kind > gpulog.Graph && w.Kind != gpulog.ModeledTrace {
		return // a total, which never was one span
	}
	waiting := p.observe(w)
	if w.Graph != 0 && w.Flags&gpulog.Untimed != 0 {
		p.skipped++
		return
	}
	for _, l := range waiting {
		priority = max(priority, l.priority())
	}
	if s := p.graphs[graphKey(w)]; w.Kind == gpulog.Graph && s != nil { // one of its nodes asked for it
		s.cover(w)
		return
	}
	if w.Kind == gpulog.Graph && w.Count == 0 || !p.admit(h, priority, w.Region) {
		for _, l := range waiting {
			l.settled = true
		}
		return
	}
	s := p.hold(w)
	s.annotate(results)
	for _, l := range waiting {
		l.attach(s)
	}
}

// hold makes a span of work, and for a graph's node the span of its graph too.
func (p *process) hold(w *gpulog.Work) *span {
	s := p.workSpan(w)
	if w.Kind == gpulog.Graph {
		if len(p.graphs) >= maxRemembered {
			clear(p.graphs)
		}
		p.graphs[graphKey(w)] = s
	} else if w.Graph != 0 {
		if s.graph = p.graphs[graphKey(w)]; s.graph == nil {
			p.bucket.Charge()
			s.graph = p.hold(&gpulog.Work{
				Kind: gpulog.Graph, Start: w.Start, End: w.End, Region: w.Region, Graph: w.Graph,
				Correlation: w.Correlation, Context: w.Context, Stream: w.Stream, Device: w.Device,
			})
		}
	}
	p.held = append(p.held, s)
	return s
}

func graphKey(w *gpulog.Work) uint64 { return uint64(w.Graph)<<32 | uint64(w.Correlation) }

func (p *process) chooseRegions(b *gpulog.Batch) {
	for _, n := range b.Notes {
		p.note(n)
	}
	for i := range b.Regions {
		r := &b.Regions[i]
		if r.Flags&gpulog.RegionFolded != 0 || !p.remember(r) {
			continue
		}
		h := p.habit(2, r.Name)
		if p.admit(h, priorityOf(h.notable(max(r.End-r.Start, r.DeviceTime), p.now)), r.ID) {
			p.held = append(p.held, p.regionNode(r))
		}
	}
}

// id returns an identifier that is the same for the same thing, also after a restart.
func (p *process) id(parts ...uint64) uint64 {
	h := p.seed
	for _, part := range parts {
		hi, lo := bits.Mul64(h^part^0xa0761d6478bd642f, 0xe7037ed1a0b428db)
		h = hi ^ lo
	}
	return max(h, 1)
}
