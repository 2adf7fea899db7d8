package gpulog

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
)

// clockOffsets holds, by segment, what to add to a device's global timer to get the wall clock.
// The driver sets that timer from the wall clock when it loads, and it drifts from then on.
type clockOffsets [wire.MaxSegments]int64

// writeSlack is the longest that a frame is taken to need from its clock reading to its last store.
const writeSlack = int64(time.Second)

// align gives each log its Time. An offset changes only on evidence: an anchor, or a record that would otherwise date
// from after it was read, or from well before an earlier read that did not find it.
func (c *clockOffsets) align(b *Batch) {
	for _, anchor := range b.Anchors {
		middle := anchor.Start + (anchor.End-anchor.Start)/2
		c[anchor.Segment%wire.MaxSegments] = middle - anchor.DeviceTime
	}

	for i := range b.Logs {
		l := &b.Logs[i]
		l.Time = l.Clock
		if l.OnHost() {
			continue
		}

		offset := &c[l.Segment%wire.MaxSegments]
		tooEarly := b.Since != 0 && l.Clock+*offset < b.Since-writeSlack
		if tooEarly {
			*offset = b.Since - l.Clock
		}
		if b.Time != 0 {
			*offset = min(*offset, b.Time-l.Clock)
		}
		l.Time += *offset
	}
}
