package gpulog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// urgency says whether a frame may use the part of a ring that is reserved for errors.
type urgency bool

const ordinary urgency = false

// emitFunc seals and stores a frame that holds the given number of records. It may change the frame, but not keep it.
type emitFunc func(frame []uint64, number frames.Kind, records int, urgent urgency)

// encoder turns one process's batches into frames.
type encoder struct {
	emit      emitFunc
	threshold Level    // logs below it are left out
	frame     []uint64 // the one being built, whose memory is used again

	// What has been emitted of the dictionary.
	sentProcess   bool
	sentNames     int // the highest id
	sentFunctions int // likewise
	sentStacks    int // likewise
	sentDevices   map[uint8]bool
	sentContexts  map[uint16]bool
	sentSites     map[uint64]bool
}

func newEncoder(emit emitFunc) encoder {
	return encoder{
		emit:         emit,
		sentDevices:  map[uint8]bool{},
		sentContexts: map[uint16]bool{},
		sentSites:    map[uint64]bool{},
	}
}

// clone returns an encoder that goes on from the same state, and leaves e's alone.
func (e *encoder) clone() *encoder {
	other := *e
	other.sentDevices = maps.Clone(e.sentDevices)
	other.sentContexts = maps.Clone(e.sentContexts)
	other.sentSites = maps.Clone(e.sentSites)
	return &other
}

// begin starts a frame, with room for its checksum and header.
func (e *encoder) begin() { e.frame = append(e.frame[:0], 0, 0) }

// textFrame builds a frame of an id and strings.
func (e *encoder) textFrame(id uint64, texts ...string) []uint64 {
	e.begin()
	e.frame = append(e.frame, id)
	e.frame = frames.AppendTexts(e.frame, texts...)
	return e.frame
}

// records emits all of a batch but its dictionary and status.
func (e *encoder) records(b *Batch) {
	for _, k := range kinds {
		k.encodeBatch(e, b)
	}
}

// recordsPerFrame bounds what one damaged frame costs.
const recordsPerFrame = 128

// encodeArray emits fixed-size records.
func encodeArray[T any](e *encoder, number frames.Kind, records []T) {
	for part := range slices.Chunk(records, recordsPerFrame) {
		encodeFrame(e, number, part)
	}
}

// encodeFrame emits fixed-size records that fit in one frame.
func encodeFrame[T any](e *encoder, number frames.Kind, records []T) {
	e.begin()
	e.frame = frames.AppendArray(e.frame, records)
	e.emit(e.frame, number, len(records), ordinary)
}

// dictionary emits the entries that p has gained.
func (e *encoder) dictionary(p *Process) {
	if !e.sentProcess {
		e.sentProcess = true
		e.facts(frames.ProcessEntry, 0, p.Facts)
	}
	for id := e.sentNames + 1; id < len(p.names); id++ {
		e.sentNames = id
		e.entry(frames.NameEntry, e.textFrame(uint64(id), p.names[id]))
	}
	e.stackEntries(&p.stacks)
	for _, index := range takeUnsent(p.Devices, e.sentDevices) {
		e.facts(frames.DeviceEntry, uint64(index), p.Devices[index])
	}
	for _, segment := range takeUnsent(p.Contexts, e.sentContexts) {
		e.facts(frames.ContextEntry, uint64(segment), p.Contexts[segment])
	}
	for _, id := range takeUnsent(p.Sites, e.sentSites) {
		e.entry(frames.SiteEntry, p.Sites[id].entry())
	}
}

func (e *encoder) entry(number frames.Kind, frame []uint64) { e.emit(frame, number, 0, ordinary) }

func (e *encoder) facts(number frames.Kind, id uint64, facts Facts) {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(facts)) {
		pairs = append(pairs, key+"="+facts[key])
	}
	e.entry(number, e.textFrame(id, pairs...))
}

// takeUnsent returns, in order, the keys of all that are not in sent. It adds them to sent.
func takeUnsent[K cmp.Ordered, V any](all map[K]V, sent map[K]bool) []K {
	if len(all) == len(sent) {
		return nil
	}

	var unsent []K
	for key := range all {
		if !sent[key] {
			sent[key] = true
			unsent = append(unsent, key)
		}
	}
	slices.Sort(unsent)
	return unsent
}
