package device

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// State is a gpulog.Sink that holds each GPU's last round of readings, and counts its XIDs.
// Its zero value is ready, and its methods may be called from any goroutine.
type State struct {
	mu     sync.Mutex
	maxAge time.Duration        // 0 for no limit
	live   string               // the session of the monitor that counts its XIDs here itself, or ""
	gpus   map[string]*gpuState // by stateKey
}

type gpuState struct {
	GPU
	monitor  string // the session of the monitor that made the round
	round    uint32
	taken    int64     // by that monitor's clock
	received time.Time // by ours
}

// stateKey tells GPUs apart: by UUID, or by index for those that have never answered.
func stateKey(uuid string, index int) string {
	if uuid == UnknownUUID {
		return uuid + " " + strconv.Itoa(index)
	}
	return uuid
}

// follow ties the state to a live monitor, whose rounds stay valid for maxAge. A recording's last round is final.
func (s *State) follow(session string, maxAge time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live = session
	s.maxAge = maxAge
}

// Consume implements gpulog.Sink.
func (s *State) Consume(b *gpulog.Batch) {
	if len(b.Readings) == 0 && len(b.XIDs) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range b.Readings {
		s.addReading(b.Process, &b.Readings[i])
	}
	for i := range b.XIDs {
		record := &b.XIDs[i]
		xid := xidOf(b.Process, record)
		if s.live == "" || xid.monitor != s.live {
			s.addXID(b.Process.Devices[record.Device], xid, int(record.Count))
		}
	}
}

// gpuOf returns the GPU that a dictionary's entry describes, and adds it if it is new.
func (s *State) gpuOf(facts gpulog.Facts) *gpuState {
	uuid := text.Label(facts[factUUID])
	index := facts.Int(factIndex)
	key := stateKey(uuid, index)
	if g := s.gpus[key]; g != nil {
		return g
	}

	if s.gpus == nil {
		s.gpus = map[string]*gpuState{}
	}
	delete(s.gpus, stateKey(UnknownUUID, index)) // the GPU at that index has answered at last
	g := &gpuState{GPU: GPU{Part: Part{UUID: uuid}, Index: index, Facts: asLabels(facts)}}
	s.gpus[key] = g
	return g
}

func (s *State) addReading(p *gpulog.Process, r *gpulog.Reading) {
	part := s.partOf(p, r)
	if part == nil {
		return
	}
	name := text.Label(p.Name(r.Name))
	isInstance := p.Devices[r.Device][factParent] != ""
	switch {
	case r.Owner != 0:
		valuesOf(&part.Usage, ownerOf(p.Owner(r.Owner)))[name] = r.Value
	case isInstance && name == Up: // it only says that the instance exists
	default:
		part.Values[name] = r.Value
	}
}

// partOf returns the GPU or instance that a reading is about, or nil if a later round has replaced the reading.
func (s *State) partOf(p *gpulog.Process, r *gpulog.Reading) *Part {
	facts := p.Devices[r.Device]
	monitor := p.Facts[factSession]

	if parent := facts[factParent]; parent != "" {
		g := s.gpus[text.Label(parent)]
		if g == nil || !g.inRound(monitor, r) {
			return nil
		}
		return g.instanceOf(facts)
	}

	g := s.gpuOf(facts)
	if g.inRound(monitor, r) {
		return &g.Part
	}
	// One monitor's rounds come in order, whatever its clock does. The files of several come in any order.
	if monitor != g.monitor && r.Time < g.taken {
		return nil
	}
	g.beginRound(monitor, r, facts)
	return &g.Part
}

func (g *gpuState) inRound(monitor string, r *gpulog.Reading) bool {
	return g.Values != nil && g.monitor == monitor && g.round == r.Round
}

func (g *gpuState) beginRound(monitor string, first *gpulog.Reading, facts gpulog.Facts) {
	g.monitor = monitor
	g.round = first.Round
	g.taken = first.Time
	g.received = time.Now()

	g.Index = facts.Int(factIndex)
	g.Facts = asLabels(facts)
	g.Values = make(Values, len(g.Values))
	g.Usage = nil
	g.Instances = nil
}

// instanceOf returns the instance that a dictionary's entry describes, and adds it if it is new.
func (g *gpuState) instanceOf(facts gpulog.Facts) *Part {
	uuid := text.Label(facts[factUUID])
	if known := g.instanceWithUUID(uuid); known != nil {
		return known
	}
	g.Instances = append(g.Instances, Part{
		UUID:     uuid,
		Profile:  text.Label(facts[factProfile]),
		Instance: facts.Int(factInstance),
		Values:   Values{},
	})
	return &g.Instances[len(g.Instances)-1]
}

// GPUs returns a copy of the latest state, by index. A GPU that is down or stale has no readings.
func (s *State) GPUs() []GPU {
	s.mu.Lock()
	defer s.mu.Unlock()
	var gpus []GPU
	for _, g := range s.gpus {
		_, hasUp := g.Values[Up]
		if g.UUID == UnknownUUID && !hasUp { // it is not ours to see
			continue
		}
		stale := s.maxAge > 0 && g.Up() && time.Since(g.received) > s.maxAge
		gpus = append(gpus, g.clone(!stale))
	}
	slices.SortFunc(gpus, func(a, b GPU) int {
		return cmp.Or(cmp.Compare(a.Index, b.Index), cmp.Compare(a.UUID, b.UUID))
	})
	return gpus
}

// clone copies what Consume may still change: in a recording, a round can span several batches.
func (g *GPU) clone(withReadings bool) GPU {
	c := GPU{
		Part:      Part{UUID: g.UUID},
		Index:     g.Index,
		Facts:     g.Facts,
		XIDs:      slices.Clone(g.XIDs),
		XIDCounts: maps.Clone(g.XIDCounts),
	}
	if withReadings {
		c.Part = clonePart(g.Part)
		c.Instances = cloneParts(g.Instances)
	}
	return c
}

func cloneParts(parts []Part) []Part {
	var clones []Part
	for _, p := range parts {
		clones = append(clones, clonePart(p))
	}
	return clones
}

func clonePart(p Part) Part {
	values := make(Values, len(p.Values))
	maps.Copy(values, p.Values)
	p.Values = values
	p.Usage = slices.Clone(p.Usage)
	for i := range p.Usage {
		p.Usage[i].Values = maps.Clone(p.Usage[i].Values)
	}
	return p
}

// asLabels makes facts fit for labels, since a recording can hold any text.
func asLabels(facts gpulog.Facts) gpulog.Facts {
	labels := make(gpulog.Facts, len(facts))
	for key, value := range facts {
		labels[key] = text.Label(value)
	}
	return labels
}

func ownerOf(facts gpulog.Facts) pods.Owner {
	facts = asLabels(facts)
	return pods.Owner{Workload: facts["workload"], Namespace: facts["namespace"], Pod: facts["pod"], Job: facts["hpc_job"]}
}
