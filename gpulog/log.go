package gpulog

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// warpSize is the most records in one log.
const warpSize = 32

// Log is the records that the threads of one warp wrote together, or one record from a host thread.
// Its methods number the records from 0 to Len, in the order of their lanes.
type Log struct {
	Site *Site
	Origin
	Time int64    `gpulog:"time"` // Origin.Clock on the wall clock
	Data []uint64 // word w of record i is Data[w*Len()+i]
}

// Origin says where and when a [Log] was written. It is laid out as it is in a frame.
type Origin struct {
	Clock          int64  // the device's global timer, or Unix nanoseconds on the host
	Launch         uint32 // the low bits of the grid id
	Mask           uint32 // the lanes that wrote
	BlockX         uint32 // on the host, the thread's id
	BlockY, BlockZ uint16
	FirstThread    uint16 // lane 0's index in the block
	SM             uint16
	Words          uint16 // in each record
	Segment        uint16 // of the context that wrote it; 0 is the host
	BlockSize      [3]uint16
	_              uint16
}

// Len returns the number of records.
func (o *Origin) Len() int { return bits.OnesCount32(o.Mask) }

// OnHost reports whether host code wrote the log.
func (o *Origin) OnHost() bool { return o.Segment == 0 }

// Block returns the writers' blockIdx.
func (o *Origin) Block() [3]uint32 { return [3]uint32{o.BlockX, uint32(o.BlockY), uint32(o.BlockZ)} }

// ThreadIndex returns the linear index, in its block, of the thread that wrote record i.
func (o *Origin) ThreadIndex(i int) uint32 {
	lanes := o.Mask
	for range i {
		lanes &= lanes - 1 // clears the lowest bit
	}
	return uint32(o.FirstThread) + uint32(bits.TrailingZeros32(lanes))
}

// Thread returns the threadIdx that wrote record i.
func (o *Origin) Thread(i int) [3]uint32 {
	linear := o.ThreadIndex(i)
	width := max(1, uint32(o.BlockSize[0]))
	height := max(1, uint32(o.BlockSize[1]))
	return [3]uint32{linear % width, linear / width % height, linear / width / height}
}

// Column returns word w of every record.
func (l *Log) Column(w int) []uint64 { return l.Data[w*l.Len():][:l.Len()] }

// Args returns the arguments of record i, which stay valid after the batch.
func (l *Log) Args(i int) []Arg {
	record := make([]uint64, l.Words)
	for w := range record {
		record[w] = l.Data[w*l.Len()+i]
	}

	args := make([]Arg, len(l.Site.Fields))
	for n, field := range l.Site.Fields {
		args[n] = field.arg(frames.Bytes(record))
	}
	return args
}

// Numbers returns the value of each record of a numeric site, in buffer.
func (l *Log) Numbers(buffer *[32]float64) []float64 {
	field := l.Site.Fields[0]
	column := l.Column(int(field.Offset / frames.WordBytes))
	shift := 8 * (field.Offset % frames.WordBytes)

	if field.Type == Float32 { // the usual case, without a branch for each value
		for i, word := range column {
			buffer[i] = float64(math.Float32frombits(uint32(word >> shift)))
		}
		return buffer[:len(column)]
	}

	for i, word := range column {
		buffer[i] = field.Type.float(word >> shift)
	}
	return buffer[:len(column)]
}

var logRules = rules[Log]{
	fold:   foldLogs,
	pooled: true,
	decode: decodeLog,
	encode: encodeLogs,
	body:   "[below](#sites-and-logs)",
	detach: func(l *Log, _ *Batch) { l.Data = slices.Clone(l.Data) },
}

// logHeadWords is the length of the site's id and the Origin, with which the body of a log frame starts.
const logHeadWords = 1 + int(unsafe.Sizeof(Origin{}))/frames.WordBytes

func decodeLog(a *arena, frame []uint64, p *Process) bool {
	body := frames.Body(frame)
	if len(body) < logHeadWords {
		return false
	}
	site := p.Sites[body[0]]
	origin := frames.At[Origin](frames.Bytes(body[1:]))
	data := body[logHeadWords:]

	if origin.Len() == 0 || len(data) != origin.Len()*int(origin.Words) {
		return false
	}
	if site == nil {
		a.lose(Loss{Records: uint64(origin.Len()), Reason: UnknownSite})
		return true
	}
	if !site.fits(int(origin.Words)) {
		return false
	}

	a.keep(frame) // data points into it
	a.Logs = append(a.Logs, Log{Site: site, Origin: *origin, Data: data})
	return true
}

func encodeLogs(e *encoder, number frames.Kind, logs []Log) {
	for i := range logs {
		l := &logs[i]
		if l.Site.Level < e.threshold {
			continue
		}

		e.begin()
		e.frame = append(e.frame, l.Site.ID)
		e.frame = append(e.frame, frames.Words(frames.One(&l.Origin))...)
		e.frame = append(e.frame, l.Data...)
		e.emit(e.frame, number, l.Len(), urgency(l.Site.Level == Error))
	}
}

func foldLogs(t *totals, logs []Log, _ *Process) {
	var buffer [warpSize]float64
	var site *pooledSite
	for i := range logs {
		l := &logs[i]
		if i == 0 || l.Site != logs[i-1].Site {
			site = t.from.site(l.Site)
		}
		if site.Kind.hasHistogram() {
			site.addValues(t, l.Numbers(&buffer))
		} else {
			site.add(t, l.Tally())
		}
	}
}
