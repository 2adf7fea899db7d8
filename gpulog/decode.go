package gpulog

import (
	"bytes"
	"slices"
	"strings"
)

// Limits on what one process can make a reader remember.
const (
	maxSites     = 1 << 14
	maxDictTotal = 32 << 20
)

// arena holds copied frames, which the logs of a batch point into, and the batch's other slices.
// Processes that are read in turn share one.
type arena struct {
	Batch
	words []uint64
	taken int // words of frames in the batch
}

// batchWords keeps a batch within the processor's cache.
const batchWords = 16 << 10

func newArena() *arena { return &arena{words: make([]uint64, 0, batchWords+maxFrameWords)} }

// spare returns room for one more frame, and keep stops the next from overwriting it.
func (a *arena) spare() []uint64     { return a.words[len(a.words):cap(a.words)] }
func (a *arena) keep(frame []uint64) { a.words = a.words[:len(a.words)+len(frame)] }
func (a *arena) full() bool          { return a.taken >= batchWords }

func (a *arena) lose(l Loss) {
	if l.Records > 0 {
		a.Losses = append(a.Losses, l)
	}
}

// decoder turns one process's frames into batches.
type decoder struct {
	process   *Process
	dictWords int
	graphs    graphs
	clocks    clocks
}

func newDecoder() *decoder { return &decoder{process: NewProcess(Facts{})} }

// deliver hands the arena's records to sink and empties it.
func (d *decoder) deliver(a *arena, status Status, sink Sink) {
	a.Process, a.Status = d.process, status
	a.Work = d.graphs.derive(a.Work)
	d.clocks.align(&a.Batch)
	sink.Consume(&a.Batch)
	a.Reset()
	a.words, a.taken = a.words[:0], 0
}

// knows reports whether the dictionary has what it takes to decode frame.
func (d *decoder) knows(frame []uint64) bool {
	return header(frame[1]).kind() != logFrame || d.process.Sites[frame[frameHead]] != nil
}

// decode adds a checked frame, which lies in the arena's spare room, to the batch or the dictionary.
func (d *decoder) decode(a *arena, frame []uint64) {
	kind, body, ok := header(frame[1]).kind(), frame[frameHead:], true
	a.taken += len(frame)
	switch kind {
	case processFrame, deviceFrame, contextFrame, nameFrame, siteFrame:
		ok = d.entry(kind, body)
	case workFrame:
		from := len(a.Work)
		a.Work, ok = appendRecords(a.Work, body)
		for from < len(a.Work) && a.Work[from].valid() { // here the test is inlined
			from++
		}
		a.Work = keepValid(a, a.Work, from, (*Work).valid)
	case regionFrame:
		from := len(a.Regions)
		a.Regions, ok = appendRecords(a.Regions, body)
		a.Regions = keepValid(a, a.Regions, from, (*Region).valid)
	case memoryFrame:
		from := len(a.Memory)
		a.Memory, ok = appendRecords(a.Memory, body)
		a.Memory = keepValid(a, a.Memory, from, func(m *Memory) bool { return m.Kind < MemoryKinds })
	case anchorFrame:
		a.Anchors, ok = appendRecords(a.Anchors, body)
	case tallyFrame:
		from := len(a.Tallies)
		a.Tallies, ok = appendRecords(a.Tallies, body)
		a.Tallies = keepValid(a, a.Tallies, from, func(t *Tally) bool { return d.process.Sites[t.Site] != nil })
	case lossFrame:
		from := len(a.Losses)
		a.Losses, ok = appendRecords(a.Losses, body)
		for i := from; i < len(a.Losses); i++ {
			a.Losses[i].Reason = min(a.Losses[i].Reason, UnknownKind)
		}
	case noteFrame:
		for _, pair := range splitStrings(body[1:]) {
			key, value, _ := strings.Cut(pair, "=")
			a.Notes = append(a.Notes, Note{body[0], key, value})
		}
	case logFrame:
		a.keep(frame)
		ok = d.log(a, body)
	default:
		a.lose(Loss{Records: 1, Bytes: uint64(len(frame)) * 8, Reason: UnknownKind})
	}
	if !ok {
		a.lose(Loss{Records: 1, Bytes: uint64(len(frame)) * 8, Reason: Damaged})
	}
}

func (w *Work) valid() bool {
	return w.Start >= 0 && w.End >= w.Start && w.Kind < WorkKinds && w.Direction < Directions && w.Name < MaxNames
}

func (r *Region) valid() bool {
	return r.Start >= 0 && r.End >= r.Start && r.DeviceTime >= 0 && r.Name < MaxNames &&
		r.Energy[0] >= 0 && r.Energy[1] >= 0 && r.Energy[2] >= 0
}

// keepValid takes the records that make no sense out of records[from:], and counts them as lost.
func keepValid[T any](a *arena, records []T, from int, valid func(*T) bool) []T {
	for i := from; i < len(records); i++ {
		if !valid(&records[i]) {
			kept := i + len(slices.DeleteFunc(records[i:], func(r T) bool { return !valid(&r) }))
			a.lose(Loss{Records: uint64(len(records) - kept), Reason: Damaged})
			return records[:kept]
		}
	}
	return records
}

// appendRecords decodes an array. A record that is longer than T has fields from a later
// release, which are skipped; a shorter one leaves the rest of T zero.
func appendRecords[T any](records []T, body []uint64) ([]T, bool) {
	count, stride, body := int(uint32(body[0])), int(body[0]>>32), body[1:]
	if stride == 0 || count == 0 || count > len(body) || count*stride != len(body) {
		return records, false
	}
	from := len(records)
	records = slices.Grow(records, count)[:from+count]
	words := asWords(records[from:])
	if size := len(words) / count; size == stride {
		copy(words, body)
	} else {
		clear(words)
		for i := range count {
			copy(words[i*size:][:size], body[i*stride:][:stride])
		}
	}
	return records, true
}

const originWords = 5

func (d *decoder) log(a *arena, body []uint64) bool {
	if len(body) < 1+originWords {
		return false
	}
	l := Log{Site: d.process.Sites[body[0]], Origin: *at[Origin](asBytes(body[1:])), Data: body[1+originWords:]}
	switch {
	case l.Mask == 0 || len(l.Data) != l.Len()*int(l.Words):
		return false
	case l.Site == nil:
		a.lose(Loss{Records: uint64(l.Len()), Reason: UnknownSite})
	case !l.Site.fits(int(l.Words)):
		return false
	default:
		a.Logs = append(a.Logs, l)
	}
	return true
}

// entry adds to the dictionary. An entry that is there already stays as it is.
func (d *decoder) entry(kind frameKind, body []uint64) bool {
	p, id, rest := d.process, body[0], body[1:]
	if kind == siteFrame && p.Sites[id] != nil {
		return true
	}
	if d.dictWords += len(body); d.dictWords > maxDictTotal/8 {
		return false
	}
	switch kind {
	case processFrame:
		if len(p.Facts) == 0 {
			p.Facts = parseFacts(rest)
		}
	case deviceFrame:
		p.Devices[uint8(id)] = parseFacts(rest)
	case contextFrame:
		p.Contexts[uint16(id%maxSegments)] = parseFacts(rest)
	case nameFrame:
		if id == 0 || id >= MaxNames {
			return false
		}
		p.names = append(p.names, make([]string, max(0, int(id)+1-len(p.names)))...)
		name, _, _ := bytes.Cut(asBytes(rest), []byte{0})
		p.names[id] = string(name)
	default:
		site := parseSite(id, rest)
		if site == nil || len(p.Sites) >= maxSites {
			return false
		}
		p.Sites[id] = site
	}
	return true
}

func parseSite(id uint64, body []uint64) *Site {
	if len(body) == 0 || int(body[0]>>48) >= len(body) {
		return nil
	}
	s := &Site{ID: id, Line: uint32(body[0]), Level: Level(body[0] >> 32), Kind: SiteKind(body[0] >> 40)}
	s.Fields = make([]Field, body[0]>>48)
	copy(asBytes(s.Fields), asBytes(body[1:]))
	texts := strings.SplitN(string(asBytes(body[1+len(s.Fields):])), "\x00", 3)
	if len(texts) < 3 || !s.valid() {
		return nil
	}
	s.File, s.Format = texts[0], texts[1]
	return s
}

func splitStrings(words []uint64) []string {
	return strings.FieldsFunc(string(asBytes(words)), func(r rune) bool { return r == 0 })
}

func parseFacts(words []uint64) Facts {
	facts := Facts{}
	for _, pair := range splitStrings(words) {
		key, value, _ := strings.Cut(pair, "=")
		facts[key] = value
	}
	return facts
}
