package gpulog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// maxText is the most bytes of one name or attribute that travel.
const maxText = 16 << 10

// encoder turns one process's batches into frames.
type encoder struct {
	// emit seals and stores a frame, and may change it. It holds the given number of records.
	emit  func(kind frameKind, frame []uint64, records int)
	frame []uint64
	sent  struct {
		process  bool
		names    int
		devices  map[uint8]bool
		contexts map[uint16]bool
		sites    map[uint64]bool
	}
}

func (e *encoder) begin(first ...uint64) { e.frame = append(append(e.frame[:0], 0, 0), first...) }

// texts ends a frame with strings.
func (e *encoder) texts(kind frameKind, records int, texts ...string) {
	e.frame = appendTexts(e.frame, texts...)
	e.emit(kind, e.frame, records)
}

// appendTexts appends NUL-terminated strings, as many as fit in a frame.
func appendTexts(words []uint64, texts ...string) []uint64 {
	for i, s := range texts {
		texts[i] = strings.ReplaceAll(s[:min(len(s), maxText)], "\x00", `\x00`)
	}
	joined, from := strings.Join(texts, "\x00"), len(words)
	joined = joined[:min(len(joined), max(0, (maxFrameWords-from)*8-1))]
	words = append(words, make([]uint64, len(joined)/8+1)...)
	copy(asBytes(words[from:]), joined)
	return words
}

// Entry returns the site's frame as it lies in a dictionary, for code that plants a site in a kernel.
func (s *Site) Entry() []uint64 {
	frame := make([]uint64, frameHead+2+len(s.Fields))
	body := frame[frameHead:]
	body[0], body[1] = s.ID, uint64(s.Line)|uint64(s.Level)<<32|uint64(s.Kind)<<40|uint64(len(s.Fields))<<48
	copy(asBytes(body[2:]), asBytes(s.Fields))
	frame = appendTexts(frame, s.File, s.Format)
	seal(frame, 0, siteFrame, 0)
	return frame
}

// dictionary emits the entries that p has gained.
func (e *encoder) dictionary(p *Process) {
	if !e.sent.process {
		e.sent.process, e.sent.names = true, 1
		e.sent.devices, e.sent.contexts, e.sent.sites = map[uint8]bool{}, map[uint16]bool{}, map[uint64]bool{}
		e.begin(0)
		e.texts(processFrame, 0, p.Facts.strings()...)
	}
	for ; e.sent.names < len(p.names); e.sent.names++ {
		e.begin(uint64(e.sent.names))
		e.texts(nameFrame, 0, p.names[e.sent.names])
	}
	for _, id := range unsent(p.Devices, e.sent.devices) {
		e.begin(uint64(id))
		e.texts(deviceFrame, 0, p.Devices[id].strings()...)
	}
	for _, id := range unsent(p.Contexts, e.sent.contexts) {
		e.begin(uint64(id))
		e.texts(contextFrame, 0, p.Contexts[id].strings()...)
	}
	for _, id := range unsent(p.Sites, e.sent.sites) {
		e.emit(siteFrame, p.Sites[id].Entry(), 0)
	}
}

// unsent returns the keys of all that are not in sent, and adds them to it.
func unsent[K cmp.Ordered, V any](all map[K]V, sent map[K]bool) []K {
	if len(all) == len(sent) {
		return nil
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(k K) bool { return sent[k] })
	for _, k := range keys {
		sent[k] = true
	}
	return keys
}

// records emits all of a batch but its dictionary and status.
func (e *encoder) records(b *Batch) {
	for i := range b.Logs {
		l := &b.Logs[i]
		e.begin(l.Site.ID)
		e.frame = append(append(e.frame, asWords(one(&l.Origin))...), l.Data...)
		e.emit(logFrame, e.frame, l.Len())
	}
	for _, n := range b.Notes {
		e.begin(n.Region)
		e.texts(noteFrame, 1, n.Key+"="+n.Value)
	}
	work := b.Work
	for len(work) > 0 && work[len(work)-1].Flags&(Derived|Folded) == Derived {
		work = work[:len(work)-1] // the next reader derives them again
	}
	emitRecords(e, memoryFrame, b.Memory)
	emitRecords(e, anchorFrame, b.Anchors)
	emitRecords(e, workFrame, work)
	emitRecords(e, regionFrame, b.Regions)
	emitRecords(e, tallyFrame, b.Tallies)
	emitRecords(e, lossFrame, b.Losses)
}

// recordsPerFrame bounds what one damaged frame costs.
const recordsPerFrame = 128

func emitRecords[T any](e *encoder, kind frameKind, records []T) {
	for len(records) > 0 {
		n := min(len(records), recordsPerFrame)
		words := asWords(records[:n])
		e.begin(uint64(n) | uint64(len(words)/n)<<32)
		e.frame = append(e.frame, words...)
		e.emit(kind, e.frame, n)
		records = records[n:]
	}
}
