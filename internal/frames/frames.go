// Package frames builds and checks single frames of the file format, which docs/format.md specifies.
//
// A frame is a run of 64-bit words: a checksum, a header and a body. Its position counts words from the start of its
// ring's life, or from the start of its recording. Package gpulog reads and writes frames, and package ptx compiles
// them into kernels.
package frames

// Sizes, in words unless the name says otherwise.
const (
	WordBytes = 8
	Alignment = 4    // a frame starts at a multiple of this
	HeadWords = 2    // the checksum and the header
	MaxWords  = 8192 // the longest frame
)

// Kind says what a frame's body holds.
type Kind uint8

// The kinds of dictionary entry. The kinds of record are in gpulog/kinds.go.
const (
	ProcessEntry  Kind = 1
	DeviceEntry   Kind = 2
	ContextEntry  Kind = 3
	NameEntry     Kind = 4
	SiteEntry     Kind = 5
	FunctionEntry Kind = 6
	StackEntry    Kind = 7
)

// Log is the one kind of record that a GPU writes.
const Log Kind = 20

// IsEntry reports whether frames of this kind belong to the dictionary.
func (k Kind) IsEntry() bool { return k >= ProcessEntry && k <= StackEntry }

// Header is a frame's second word.
type Header uint64

// The fields of a header, from its lowest bit up.
const (
	tagMask     = 1<<24 - 1 // the low bits of position / Alignment
	wordsShift  = 24
	wordsMask   = 1<<16 - 1
	kindShift   = 40
	streamShift = 48
)

func tag(pos uint64) uint64 { return (pos / Alignment) & tagMask }

// HeaderOf returns the header of a frame.
func HeaderOf(frame []uint64) Header { return Header(frame[1]) }

// Body returns what follows a frame's header.
func Body(frame []uint64) []uint64 { return frame[HeadWords:] }

// Words returns the frame's length, without padding.
func (h Header) Words() uint64 { return (uint64(h) >> wordsShift) & wordsMask }

// Kind returns the frame's kind.
func (h Header) Kind() Kind { return Kind(h >> kindShift) }

// Stream says which process of a recording the frame belongs to. In a log file it is 0.
func (h Header) Stream() uint16 { return uint16(h >> streamShift) }

// Span returns the distance to the next frame.
func (h Header) Span() uint64 { return Span(h.Words()) }

// Span returns the room that a frame of the given length takes, with its padding.
func Span(words uint64) uint64 { return AlignDown(words + Alignment - 1) }

// AlignDown returns the last position, up to pos, at which a frame can start.
func AlignDown(pos uint64) uint64 { return pos &^ (Alignment - 1) }

// Plausible is the cheap test of whether a frame with this header can start at pos and fit in room words.
func (h Header) Plausible(pos, room uint64) bool {
	words := h.Words()
	return uint64(h)&tagMask == tag(pos) && words > HeadWords && words <= MaxWords && Span(words) <= room
}

// Seal fills in the checksum and the header of a frame that will lie at pos.
func Seal(frame []uint64, pos uint64, kind Kind, stream uint16) {
	frame[1] = tag(pos) | uint64(len(frame))<<wordsShift | uint64(kind)<<kindShift | uint64(stream)<<streamShift
	frame[0] = Checksum(pos+1, frame[1:])
}

// Intact reports whether a frame has the right checksum for pos.
func Intact(pos uint64, frame []uint64) bool { return frame[0] == Checksum(pos+1, frame[1:]) }
