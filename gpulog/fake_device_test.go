package gpulog_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// fakeDevice writes to the device ring of a log file as a GPU would, but in any order that a test likes.
type fakeDevice struct {
	wire.Segment
	memory         []byte // the whole file
	head, dictHead uint64
}

// newFakeDevice makes a log file with one device ring, whose positions begin at start.
func newFakeDevice(ringBytes, start uint64) *fakeDevice {
	const dictBytes = 2 * wire.Page
	deviceOffset := wire.Page + wire.SegmentBytes(wire.Page, wire.Page)
	fileBytes := deviceOffset + wire.SegmentBytes(dictBytes, ringBytes)
	memory := frames.Bytes(make([]uint64, fileBytes/frames.WordBytes))

	header := frames.At[wire.Header](memory)
	header.Preamble = wire.NewPreamble()
	header.Segments.Store(2)
	wire.NewSegment(memory[wire.Page:], wire.Page, wire.Page)

	segment := wire.NewSegment(memory[deviceOffset:], dictBytes, ringBytes)
	segment.Tail.Store(start)
	return &fakeDevice{Segment: segment, memory: memory, head: start}
}

// enter writes a site's entry.
func (d *fakeDevice) enter(site *gpulog.Site) {
	entry := gpulog.SiteEntry(site)
	d.Dict.Put(d.dictHead, entry)
	d.dictHead += frames.Span(uint64(len(entry)))
}

// reserve takes a position for a frame in which some lanes log one value. It returns the store of each word, or nil if
// the ring is full.
func (d *fakeDevice) reserve(site *gpulog.Site, value uint64, lanes int) (stores []func()) {
	origin := gpulog.Origin{Mask: 1<<lanes - 1, Words: 1, Segment: 1}
	frame := append(make([]uint64, frames.HeadWords), site.ID)
	frame = append(frame, frames.Words(frames.One(&origin))...)
	for range lanes {
		frame = append(frame, value)
	}

	pos := d.head
	span := frames.Span(uint64(len(frame)))
	if pos+span-d.Tail.Load() > d.Ring.Size() {
		d.Dropped[gpulog.RingFull].Add(uint64(lanes))
		return nil
	}
	d.head += span

	frames.Seal(frame, pos, frames.Log, 0)
	for i, word := range frame {
		stores = append(stores, func() { *d.Ring.Word(pos + uint64(i)) = word })
	}
	return stores
}

// newReader starts a reader. Each call of the result is one pass.
func (d *fakeDevice) newReader(t *testing.T, sink gpulog.Sink) func(gpulog.Exit) {
	return testkit.Must(gpulog.NewLogReader(d.memory, sink))(t)
}

func runAll(stores []func()) {
	for _, store := range stores {
		store()
	}
}
