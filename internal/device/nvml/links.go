//go:build cgo && linux

package nvml

import (
	"slices"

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
		key := fieldID{id: nvml.FI_DEV_NVLINK_LINK_COUNT}
		count, ret := fieldValue(fetchFields(p.handle, []fieldID{key})[key])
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
		case slices.Contains([]float64{nvml.NVLINK_STATE_ACTIVE, nvml.NVLINK_STATE_SLEEP}, state):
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
