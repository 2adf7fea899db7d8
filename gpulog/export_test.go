package gpulog

// FakeDevice writes to a device ring of a Writer's file as a GPU would, but in any order a test likes.
type FakeDevice struct {
	segment
	memory      []byte
	head, entry uint64
}

// NewFakeDevice returns the memory of a log file with one device ring, whose positions start at `from`.
func NewFakeDevice(ringBytes, from uint64) *FakeDevice {
	memory := asBytes(make([]uint64, (5*page+ringBytes+2*page)/8))
	h := at[fileHeader](memory)
	h.preamble = preamble{Magic: [8]byte([]byte(Magic)), Version: Version}
	h.Segments.Store(2)
	host, device := at[control](memory[page:]), at[control](memory[4*page:])
	host.DictBytes, host.RingBytes, device.DictBytes, device.RingBytes = page, page, 2*page, ringBytes
	d := &FakeDevice{memory: memory, head: from}
	d.segment, _, _ = carve(memory[4*page:])
	d.Tail.Store(from)
	return d
}

// Enroll writes a site's entry.
func (d *FakeDevice) Enroll(s *Site) {
	d.dict.put(d.entry, s.Entry())
	d.entry += align(uint64(len(s.Entry())))
}

// Reserve takes a position for a frame of one value, and returns its stores, or nil if the ring is full.
func (d *FakeDevice) Reserve(s *Site, value uint64, lanes int) (stores []func()) {
	frame := append([]uint64{0, 0, s.ID}, asWords([]Origin{{Mask: 1<<lanes - 1, Words: 1, Segment: 1}})...)
	for range lanes {
		frame = append(frame, value)
	}
	pos, span := d.head, align(uint64(len(frame)))
	if pos+span-d.Tail.Load() > d.ring.size() {
		d.Dropped[RingFull].Add(uint64(lanes))
		return nil
	}
	d.head += span
	seal(frame, pos, logFrame, 0)
	for i, w := range frame {
		stores = append(stores, func() { *d.ring.word(pos + uint64(i)) = w })
	}
	return stores
}

// Reader returns the passes of a newly started reader.
func (d *FakeDevice) Reader(sink Sink) func(Exit) {
	f, a := &logFile{decoder: newDecoder(), now: wallClock}, newArena()
	if err := f.view(d.memory); err != nil {
		panic(err)
	}
	return func(exit Exit) { f.drain(a, sink, exit) }
}

// Seal returns a frame's checksum and header.
func Seal(pos uint64, kind uint8, body []uint64) (sum, header uint64) {
	frame := append([]uint64{0, 0}, body...)
	seal(frame, pos, frameKind(kind), 0)
	return frame[0], frame[1]
}

// Skip moves an unread log's cursors forward, as if that many words had passed.
func (w *Writer) Skip(words uint64) {
	w.Head.Store(words)
	w.Tail.Store(words)
}

// Raw writes a frame of any kind.
func (w *Writer) Raw(kind uint8, body ...uint64) {
	w.store(frameKind(kind), append([]uint64{0, 0}, body...), 1)
}

// Path returns the log's file name.
func (w *Writer) Path() string { return w.path }

var (
	Sprintf  = sprintf
	NextWait = nextWait
)

// Tamper changes bytes in the frames of a recording, and gives them good checksums again. Each
// edit is five bytes: a kind, which frame of it, an offset, and a value. A kind past 127 cuts there.
func Tamper(recording, edits []byte) []byte {
	words := make([]uint64, len(recording)/8)
	copy(asBytes(words), recording)
	byKind := map[frameKind][]uint64{}
	for pos := uint64(frameAlign); pos < uint64(len(words)); pos += header(words[pos+1]).span() {
		kind := header(words[pos+1]).kind()
		byKind[kind] = append(byKind[kind], pos)
	}
	for ; len(edits) >= 5; edits = edits[5:] {
		positions := byKind[frameKind(edits[0]%32)]
		if len(positions) == 0 {
			continue
		}
		pos := positions[int(edits[1])%len(positions)]
		h := header(words[pos+1])
		frame, offset := words[pos:][:h.words()], int(edits[2])+int(edits[3])<<8
		if body := asBytes(frame[frameHead:]); edits[0] < 128 {
			body[offset%len(body)] = edits[4]
		} else {
			frame = frame[:frameHead+1+offset%(len(frame)-frameHead)]
		}
		seal(frame, pos, h.kind(), h.stream())
	}
	return asBytes(words)
}
