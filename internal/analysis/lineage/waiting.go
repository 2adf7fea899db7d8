package lineage

import "github.com/gpuexporter/gpu-exporter/gpulog"

// Launch identifies a kernel's launch within a process. A graph's node has the same one in every replay.
type Launch struct {
	Context uint32
	ID      uint32 // the low bits of the grid id
}

// LaunchOf returns the launch that w is the record of.
func LaunchOf(w *gpulog.Work) Launch { return Launch{Context: w.Context, ID: w.Launch} }

// Writer returns the launch that wrote a line of batch b. It reports false if no record of that launch can be
// expected: the host wrote the line, its context is unknown, or kernel timers have stopped.
func Writer(b *gpulog.Batch, line gpulog.Origin) (Launch, bool) {
	context := uint32(b.Process.Contexts[line.Segment].Int("context"))
	timersMayRun := b.Capture == gpulog.Capturing || b.Capture == gpulog.NotAttached
	return Launch{Context: context, ID: line.Launch}, timersMayRun && context != 0 && !line.OnHost()
}

func (l Launch) key() uint64 { return uint64(l.Context)<<32 | uint64(l.ID) }

// Waiting holds lines of one process until the records of their launches arrive, which is mostly batches later.
// Each output has its own, with the lines that it chose in a form of its own, so that other lines cost nothing.
// The zero value is ready.
type Waiting[Line any] struct {
	lines map[Launch][]Line
	ids   idFilter // of the keys of lines, which spares most records the map
}

// Match is the record of a launch, and the lines that it wrote.
type Match[Line any] struct {
	Work  int // an index in the batch's Work
	Lines []Line
}

// Add makes a line wait for a launch. It waits until it is taken or cleared, so the caller bounds how many do.
func (w *Waiting[Line]) Add(launch Launch, line Line) {
	if w.lines == nil {
		w.lines = map[Launch][]Line{}
	}
	w.lines[launch] = append(w.lines[launch], line)
	w.ids.add(launch.ID)
}

// Take removes the lines whose launches are among work, and returns them in the order of work.
// A graph's node takes none, since any of its replays may have written them.
func (w *Waiting[Line]) Take(work []gpulog.Work) []Match[Line] {
	if len(w.lines) == 0 {
		return nil
	}

	var matches []Match[Line]
	for i := range work {
		record := &work[i]
		if !w.ids.mayHave(record.Launch) || !isSingleLaunch(record) {
			continue
		}
		if lines := w.lines[LaunchOf(record)]; lines != nil {
			matches = append(matches, Match[Line]{Work: i, Lines: lines})
			delete(w.lines, LaunchOf(record))
		}
	}
	return matches
}

// Clear forgets all lines.
func (w *Waiting[Line]) Clear() {
	clear(w.lines)
	w.ids = idFilter{}
}

// isSingleLaunch reports whether w is the only record with its Launch.
func isSingleLaunch(w *gpulog.Work) bool {
	return w.Kind == gpulog.Kernel && w.Graph == 0 && w.Flags&gpulog.Folded == 0
}

// idFilter is a set that keeps only the low bits of each id, so it may report an id that it was never given.
type idFilter [filterWords]uint64

const (
	filterWords = 64
	wordBits    = 64
)

func (f *idFilter) add(id uint32) { f[id/wordBits%filterWords] |= 1 << (id % wordBits) }

func (f *idFilter) mayHave(id uint32) bool { return f[id/wordBits%filterWords]&(1<<(id%wordBits)) != 0 }
