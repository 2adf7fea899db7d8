package lineage

import (
	"strings"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
)

// The limits on a region's notes. libgpulog keeps to those on their length, but another writer need not.
const (
	maxNotes      = 32
	maxKeyBytes   = 256
	maxValueBytes = 1024
)

// notes holds those of one process's regions, by the region's id.
//
// Those of running regions are kept apart, so that a flood of short regions does not displace a long one's. Most
// regions that have ended will never get a span, so forgetting their notes counts only when one is asked for.
type notes struct {
	inBatch map[uint64][]gpulog.Note // only during [Regions.Add]
	running recent.Map[uint64, []gpulog.Note]
	ended   recent.Map[uint64, []gpulog.Note]
	inUse   bool // the process has had a note
}

// add takes in the notes of a batch. Calls of end for the batch's regions follow, and then one of settle.
func (n *notes) add(batch []gpulog.Note) {
	if len(batch) == 0 {
		return
	}
	if !n.inUse {
		n.inUse = true
		n.running = recent.Map[uint64, []gpulog.Note]{Use: quota.Attributes, Bytes: notesBytes, Early: shedNotes}
		n.ended = recent.Map[uint64, []gpulog.Note]{Use: quota.Attributes, Bytes: notesBytes}
	}

	n.inBatch = map[uint64][]gpulog.Note{}
	for _, note := range batch {
		all := n.take(note.Region)
		if len(all) < maxNotes {
			all = append(all, ownCopy(note))
		}
		n.inBatch[note.Region] = all
	}
}

// take removes and returns the notes that a region has had so far.
func (n *notes) take(region uint64) []gpulog.Note {
	if all, ok := n.inBatch[region]; ok {
		delete(n.inBatch, region)
		return all
	}
	all := n.of(region)
	if all != nil {
		n.running.Delete(region)
		n.ended.Delete(region)
	}
	return all
}

// end returns how many notes a region has at its end.
func (n *notes) end(region uint64) int {
	if !n.inUse {
		return 0
	}
	all := n.take(region)
	if all != nil {
		n.ended.Put(region, all)
	}
	return len(all)
}

// settle keeps the batch's notes whose regions have not ended.
func (n *notes) settle() {
	for region, all := range n.inBatch {
		n.running.Put(region, all)
	}
	n.inBatch = nil
}

func (n *notes) of(region uint64) []gpulog.Note {
	if all := n.running.Get(region); all != nil {
		return all
	}
	return n.ended.Get(region)
}

func (n *notes) close() {
	n.running.Close()
	n.ended.Close()
}

func shedNotes(all []gpulog.Note) { quota.Shed(quota.Attributes, len(all)) }

// ownCopy cuts a note to the limits, and parts it from the frame's text, which may be much longer.
func ownCopy(note gpulog.Note) gpulog.Note {
	note.Key = strings.Clone(note.Key[:min(len(note.Key), maxKeyBytes)])
	note.Value = strings.Clone(note.Value[:min(len(note.Value), maxValueBytes)])
	return note
}

func notesBytes(all []gpulog.Note) int {
	bytes := 2*mapEntryBytes + cap(all)*int(unsafe.Sizeof(gpulog.Note{}))
	for _, note := range all {
		bytes += quota.TextBytes(note.Key) + quota.TextBytes(note.Value)
	}
	return bytes
}
