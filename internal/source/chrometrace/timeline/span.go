package timeline

import (
	"cmp"
	"encoding/binary"
	"io"
)

// spanKind is what a span is. Spans that start together are taken in this order.
type spanKind uint8

const (
	function    spanKind = iota // a call of a Python function
	backward                    // the call that runs a backward pass
	launch                      // a call that gives a device work
	waitingCopy                 // one that also waits for it
	wait                        // a call that synchronises
	work
	spanKinds
)

// span is an event, with only what the sweep needs.
type span struct {
	start, end int64
	id         uint32 // of a function, in the table of those; otherwise the correlation id
	place      uint32 // the thread, or for work the device
	order      uint32 // the profiler's number for a function's call, which is above its caller's
	kind       spanKind
}

// compareSpans puts a span before those that it encloses, whatever their order in the file.
func compareSpans(a, b span) int {
	if a.start != b.start {
		return cmp.Compare(a.start, b.start)
	}
	return cmp.Or(
		cmp.Compare(a.kind, b.kind), cmp.Compare(b.end, a.end), cmp.Compare(a.order, b.order), cmp.Compare(a.id, b.id))
}

// spanCodec writes each span as its differences from the last of its kind, in about eight bytes.
type spanCodec struct{ last [spanKinds]span }

func (c *spanCodec) append(out []byte, s span) []byte {
	last := &c.last[s.kind]
	out = append(out, byte(s.kind))
	out = binary.AppendVarint(out, s.start-last.start)
	out = binary.AppendVarint(out, s.end-s.start)
	out = binary.AppendVarint(out, int64(s.id)-int64(last.id))
	out = binary.AppendVarint(out, int64(s.place)-int64(last.place))
	out = binary.AppendVarint(out, int64(s.order)-int64(last.order))
	*last = s
	return out
}

// read returns io.EOF after the last span.
func (c *spanCodec) read(in io.ByteReader) (span, error) {
	kind, err := in.ReadByte()
	if err != nil {
		return span{}, err
	}
	var differences [5]int64
	for i := range differences {
		differences[i], err = binary.ReadVarint(in)
		if err != nil {
			return span{}, err
		}
	}

	s := &c.last[kind]
	s.kind = spanKind(kind)
	s.start += differences[0]
	s.end = s.start + differences[1]
	s.id += uint32(differences[2])
	s.place += uint32(differences[3])
	s.order += uint32(differences[4])
	return *s, nil
}
