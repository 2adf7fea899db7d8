package tracegen

import (
	"fmt"
	"math/bits"
	"path"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Kind says what an [Event] is. A probe's site names it in the first word of its text.
type Kind string

// The kinds of event.
const (
	Enter       Kind = "enter" // the first event of each warp
	Block       Kind = "block"
	Flops       Kind = "flops"
	Branch      Kind = "branch"
	Load        Kind = "load"
	Store       Kind = "store"
	Atomic      Kind = "atomic"
	Barrier     Kind = "barrier"
	WarpBarrier Kind = "warp_barrier"
	Watch       Kind = "watch"  // declares a range whose accesses are counted
	Bounds      Kind = "bounds" // declares a range that accesses may lie in
	Opaque      Kind = "opaque" // the kernel has instructions, listed in Name, whose effects no probe sees
)

// Event is something that the threads of one warp did together.
type Event struct {
	*Probe
	Block   [3]uint32
	Width   int      // threads in the warp
	Threads []Thread // those that were active, in order
}

// Probe is the place that an event comes from.
type Probe struct {
	Kind Kind
	Site string         // file and line
	Name string         // of a block or a range
	Mix  map[string]int // a block's instructions by class, and "flops" and "flops64"; nil if not known
}

// Thread is one thread's part in an event.
type Thread struct {
	Index uint32 // linear, in its block
	// Value is an access's or a range's address, 1 for a branch that was taken, or a number of FLOPs.
	Value uint64
	Bytes uint64
	Space Space
}

// Space is a kind of memory. Each has its own addresses.
type Space uint8

// The spaces.
const (
	Global Space = iota
	Shared
	Local
)

// IsAccess reports whether the event reads or writes memory.
func (p *Probe) IsAccess() bool { return p.Kind == Load || p.Kind == Store || p.Kind == Atomic }

// Who names one of the event's threads, for a finding.
func (e *Event) Who(t Thread) string {
	return fmt.Sprintf("block %d,%d,%d thread %d", e.Block[0], e.Block[1], e.Block[2], t.Index)
}

// parseProbe reads "kind name", in which a block's name may be followed by "|class=count ...".
func parseProbe(s *gpulog.Site) *Probe {
	kind, rest, _ := strings.Cut(s.Format, " ")
	name, mix, _ := strings.Cut(rest, "|")
	p := &Probe{Kind: Kind(kind), Name: name, Site: path.Base(s.File) + ":" + strconv.Itoa(int(s.Line))}
	for item := range strings.FieldsSeq(mix) {
		if p.Mix == nil {
			p.Mix = map[string]int{}
		}
		class, count, _ := strings.Cut(item, "=")
		p.Mix[class], _ = strconv.Atoi(count)
	}
	return p
}

const warpSize = 32

// fill makes e the event of a probe's log, whose records are two words.
func (e *Event) fill(p *Probe, l *gpulog.Log) {
	threads := int(l.BlockSize[0]) * int(l.BlockSize[1]) * int(l.BlockSize[2])
	*e = Event{Probe: p, Block: l.Block(), Width: max(l.Len(), min(warpSize, threads-int(l.FirstThread))), Threads: e.Threads[:0]}
	values, extents := l.Column(0), l.Column(1)
	for i, mask := 0, l.Mask; mask != 0; i, mask = i+1, mask&(mask-1) {
		t := Thread{uint32(l.FirstThread) + uint32(bits.TrailingZeros32(mask)), values[i], extents[i] & (1<<56 - 1), Space(extents[i] >> 56)}
		if p.IsAccess() {
			t.Bytes = min(max(t.Bytes, 1), maxAccess)
		}
		e.Threads = append(e.Threads, t)
	}
}

// maxAccess bounds the work that one thread's access can cause.
const maxAccess = 1024

// bySite keeps a T for each site, in the order in which they came.
type bySite[T any] struct {
	sites  []string
	values map[string]*T
}

func (b *bySite[T]) at(site string) *T {
	v := b.values[site]
	if v == nil {
		if b.values == nil {
			b.values = map[string]*T{}
		}
		v = new(T)
		b.sites, b.values[site] = append(b.sites, site), v
	}
	return v
}

// both returns a site's T and that of the whole launch.
func (b *bySite[T]) both(site string) [2]*T { return [2]*T{b.at(""), b.at(site)} }

func (b *bySite[T]) all(yield func(string, *T) bool) {
	for _, site := range b.sites {
		if !yield(site, b.values[site]) {
			return
		}
	}
}

// faults counts something that is wrong, and keeps the first case in words.
type faults struct {
	count int
	first string
}

func (f *faults) add(describe func() string) {
	if f.count++; f.count == 1 {
		f.first = describe()
	}
}

// reportFaults gives the total, which is there even at 0, and a finding for each site.
func reportFaults(r *Report, measure string, sites *bySite[faults]) {
	total := 0
	for site, f := range sites.all {
		total += f.count
		r.Finding(measure, site, f.count, f.first)
	}
	r.Count(measure, "", total)
}
