package tracegen

import (
	"path"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Probe is the place in a kernel that an [Event] comes from.
type Probe struct {
	Kind Kind
	Site string // file and line
	Name string // of a basic block or a range
	// Mix counts a basic block's instructions by class. It is nil unless the probe is an automatic one.
	// The keys "flops16", "flops" and "flops64" hold one thread's FLOPs, by precision. "expanded" is about how many more
	// machine instructions there are, and "expanded64" how many take the FP64 unit besides the class "float_double".
	Mix map[string]int

	effects []string // of an opaque instruction
}

// Kind says what an [Event] is.
type Kind string

// The kinds of event.
const (
	Enter       Kind = "enter" // the first event of each warp
	Block       Kind = "block" // the start of a basic block
	Flops       Kind = "flops"
	Branch      Kind = "branch"
	Load        Kind = "load"
	Store       Kind = "store"
	Atomic      Kind = "atomic"
	Barrier     Kind = "barrier"
	WarpBarrier Kind = "warp_barrier"
	Watch       Kind = "watch"  // declares a range whose accesses are counted
	Bounds      Kind = "bounds" // declares a range that accesses may lie in
	Opaque      Kind = "opaque" // the warp is at instructions, given in Name, some of whose effects no probe sees
)

// The keys of a mix that are not classes of instruction.
const (
	mixFlops16    = "flops16"
	mixFlops      = "flops"
	mixFlops64    = "flops64"
	mixExpanded   = "expanded"
	mixExpanded64 = "expanded64"
)

func isInstructionClass(key string) bool {
	return !strings.HasPrefix(key, mixFlops) && !strings.HasPrefix(key, mixExpanded)
}

func kindOf(site *gpulog.Site) Kind {
	kind, _, _ := strings.Cut(site.Format, " ")
	return Kind(kind)
}

// parseProbe reads a site's text, which is "kind", "kind name", "kind name|class=count class=count"
// or "opaque name|effect effect".
func parseProbe(site *gpulog.Site) *Probe {
	_, rest, _ := strings.Cut(site.Format, " ")
	name, details, _ := strings.Cut(rest, "|")
	p := &Probe{Kind: kindOf(site), Site: path.Base(site.File) + ":" + strconv.Itoa(int(site.Line)), Name: name}
	if p.Kind == Opaque {
		p.effects = strings.Fields(details)
	} else {
		p.Mix = parseMix(details)
	}
	return p
}

func parseMix(text string) map[string]int {
	items := strings.Fields(text)
	if len(items) == 0 {
		return nil
	}
	mix := map[string]int{}
	for _, item := range items {
		class, count, _ := strings.Cut(item, "=")
		mix[class], _ = strconv.Atoi(count)
	}
	return mix
}

// isAccess reports whether the probe is at a read or a write of memory.
func (p *Probe) isAccess() bool {
	return p.Kind == Load || p.Kind == Store || p.Kind == Atomic
}

// hasDigest reports whether the probe's events have a digest of the values that are stored.
func (p *Probe) hasDigest() bool { return p.Kind == Store && p.Name == "digest" }

// namedSite tells apart the basic blocks that start on one line.
func (p *Probe) namedSite() string {
	return p.Site + " " + p.Name
}

// instructions returns the length of a basic block. A block that an author marked has no mix, and counts as one.
func (p *Probe) instructions() int {
	total := 0
	for key, count := range p.Mix {
		if isInstructionClass(key) {
			total += count
		}
	}
	return max(total, 1)
}
