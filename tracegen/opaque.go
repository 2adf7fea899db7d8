package tracegen

import (
	"slices"
	"strconv"
	"strings"
)

// effect is something that an opaque instruction does, and no probe records.
type effect string

const (
	globalAccesses effect = "global"
	sharedAccesses effect = "shared"
	threadOrder    effect = "order" // which thread waits for which
	work           effect = "work"  // arithmetic
)

func accessesTo(space Space) effect {
	if space == Shared {
		return sharedAccesses
	}
	return globalAccesses
}

// hides reports whether the probe is for opaque instructions with an effect. One that lists none may have any.
func (p *Probe) hides(e effect) bool {
	return p.Kind == Opaque && (len(p.effects) == 0 || slices.Contains(p.effects, string(e)))
}

// unseen collects the opaque instructions that a launch ran. Its zero value is empty.
type unseen struct {
	probes []*Probe
	known  map[*Probe]bool
}

// note takes any event.
func (u *unseen) note(e *Event) {
	if e.Kind != Opaque || u.known[e.Probe] {
		return
	}
	if u.known == nil {
		u.known = map[*Probe]bool{}
	}
	u.known[e.Probe] = true
	u.probes = append(u.probes, e.Probe)
}

// names lists the instructions that have any of the effects, for a sentence. It returns "" if there are none.
func (u *unseen) names(effects ...effect) string {
	var names []string
	for _, p := range u.probes {
		if slices.ContainsFunc(effects, p.hides) {
			names = append(names, p.Name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)

	const mostNamed = 4
	if len(names) > mostNamed {
		names = append(names[:mostNamed-1], strconv.Itoa(len(names)-mostNamed+1)+" others")
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// withholds reports whether some of the effects went unseen, and if so says that there is no verdict.
func (u *unseen) withholds(r *Report, effects ...effect) bool {
	names := u.names(effects...)
	if names != "" {
		r.noVerdict("no probe sees the effects of " + names)
	}
	return names != ""
}
