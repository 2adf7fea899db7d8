//go:build cgo && linux

package nvml

import (
	"math"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// links is what a unit remembers of its NVLinks.
type links struct {
	count   int
	counted bool
	errors  map[linkCounter]float64 // as last read
}

// linkCounter names one of a link's counters of errors, before Blackwell.
type linkCounter struct {
	link int
	kind nvml.NvLinkErrorCounter
}

// linkCount returns how many links the GPU has, up or down. NVML is asked until it has answered once.
func (p *pass) linkCount() (int, nvml.Return) {
	if !p.links.counted {
		count, ret := fieldValue(askForFields(p.handle, fieldID{id: nvml.FI_DEV_NVLINK_LINK_COUNT})[0])
		if ret != nvml.SUCCESS && !unsupported(ret) {
			return 0, ret
		}
		p.links = links{counted: true, errors: map[linkCounter]float64{}}
		if ret == nvml.SUCCESS && count > 0 {
			p.links.count = int(min(count, nvml.NVLINK_MAX_LINKS))
		}
	}
	if p.links.count == 0 {
		return 0, nvml.ERROR_NOT_SUPPORTED
	}
	return p.links.count, nvml.SUCCESS
}

type linkTally struct{ up, down int }

var linkStates = &query[linkTally]{get: tallyLinks}

// tallyLinks counts a link that sleeps to save power as up. One that has no state is neither up nor down.
func tallyLinks(p *pass) (linkTally, nvml.Return) {
	count, ret := p.linkCount()
	if ret != nvml.SUCCESS {
		return linkTally{}, ret
	}
	var ids []fieldID
	for link := range uint32(count) {
		ids = append(ids, fieldID{nvml.FI_DEV_NVLINK_GET_STATE, link})
	}
	fields := fetchFields(p.handle, ids)

	var tally linkTally
	for link, id := range ids {
		state, ret := fieldValue(fields[id])
		if unsupported(ret) { // older drivers have only this call, whose two states have the same numbers
			state, ret = callWith(nvml.Device.GetNvLinkState, link).read(p)
		}
		switch {
		case unsupported(ret):
		case ret != nvml.SUCCESS:
			return linkTally{}, ret
		case state == nvml.NVLINK_STATE_ACTIVE || state == nvml.NVLINK_STATE_SLEEP:
			tally.up++
		default:
			tally.down++
		}
	}
	if tally == (linkTally{}) {
		return tally, nvml.ERROR_NOT_SUPPORTED
	}
	return tally, nvml.SUCCESS
}

// onLink is for a source that is about one link. On a GPU without that link it is not read again.
func (s source) onLink(link int) source {
	read := s.read
	s.read = func(p *pass) (float64, nvml.Return) {
		count, ret := p.linkCount()
		if ret != nvml.SUCCESS {
			return 0, ret
		}
		if link >= count {
			return 0, nvml.ERROR_NOT_SUPPORTED
		}
		value, ret := read(p)
		if unsupported(ret) && p.anyLinkIsDown() { // it may answer once it is up
			return 0, notYet
		}
		return value, ret
	}
	return s
}

func (p *pass) anyLinkIsDown() bool {
	tally, _ := linkStates.answer(p)
	return tally.down > 0
}

func linkErrors(link int, kind nvml.NvLinkErrorCounter) source {
	counter := call(func(d nvml.Device) (uint64, nvml.Return) { return d.GetNvLinkErrorCounter(link, kind) })
	shared := func(p *pass) (float64, nvml.Return) { return onceInPass(p, linkCounter{link, kind}, counter.read) }
	return source{read: shared}.onLink(link)
}

// errorsOnAllLinks adds up a counter. A link that stops answering keeps its last count, so that the sum does not fall.
func errorsOnAllLinks(kind nvml.NvLinkErrorCounter) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		count, ret := p.linkCount()
		if ret != nvml.SUCCESS {
			return 0, ret
		}

		total := 0.0
		answered := false
		for link := range count {
			var errors float64
			errors, ret = linkErrors(link, kind).read(p)
			switch {
			case ret == nvml.SUCCESS && !math.IsNaN(errors):
				p.links.errors[linkCounter{link, kind}] = errors
				answered = true
			case ret != notYet && !unsupported(ret):
				return errors, ret
			}
			total += p.links.errors[linkCounter{link, kind}]
		}
		if !answered {
			return 0, ret
		}
		return total, nvml.SUCCESS
	}}
}
