package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

const (
	preambleWords = 4
	stepBytes     = frames.Alignment * frames.WordBytes // between the places where a frame can start

	readBufferBytes  = 4 * frames.MaxWords * frames.WordBytes
	writeBufferBytes = 64 << 10
)

// ErrJoined reports files that were joined into one, as by cat.
var ErrJoined = errors.New("another recording or log file follows the first: give each as a file of its own")

// RecordingReader finds the good frames of a recording, which follow one another.
type RecordingReader struct {
	in     *bufio.Reader
	pos    uint64
	wasted uint64 // words checksummed in vain
	err    error
}

// Gap is a stretch of a recording that holds no good frame.
type Gap struct{ Offset, Bytes uint64 }

// NewRecordingReader reads from r, whose preamble has been read.
func NewRecordingReader(r io.Reader) *RecordingReader {
	return &RecordingReader{in: bufio.NewReaderSize(r, readBufferBytes), pos: preambleWords}
}

// Offset returns how many bytes of the recording lie behind the reader.
func (r *RecordingReader) Offset() uint64 { return r.pos * frames.WordBytes }

// Err returns the error of reading that ended the frames, if one did.
func (r *RecordingReader) Err() error { return r.err }

// Next copies the next good frame into buffer and returns it, or nil at the end. It also returns what it had to skip.
func (r *RecordingReader) Next(buffer []uint64) ([]uint64, Gap) {
	gap := Gap{Offset: r.Offset()}
	for {
		start, err := r.in.Peek(stepBytes)
		if err != nil {
			if errors.Is(err, io.ErrUnexpectedEOF) { // as a decompressor says it
				err = fmt.Errorf("%w: the file was cut, or its writer was killed", err)
			}
			if !errors.Is(err, io.EOF) {
				r.err = fmt.Errorf("at offset %d: %w", r.Offset(), err)
			}
			lastWords := (len(start) + frames.WordBytes - 1) / frames.WordBytes
			gap.Bytes += uint64(lastWords) * frames.WordBytes
			return nil, gap
		}

		if bytes.HasPrefix(start, []byte(Magic)) {
			r.err = fmt.Errorf("at offset %d: %w", r.Offset(), ErrJoined)
			return nil, gap
		}

		header := frames.Header(binary.LittleEndian.Uint64(start[frames.WordBytes:]))
		if frame := r.take(header, buffer); frame != nil {
			return frame, gap
		}

		_, _ = r.in.Discard(stepBytes) // they are in the buffer
		r.pos += frames.Alignment
		gap.Bytes += stepBytes
	}
}

// take reads the frame that starts here, or returns nil and reads nothing if there is no good one.
func (r *RecordingReader) take(header frames.Header, buffer []uint64) []uint64 {
	wastedTooMuch := r.wasted >= wasteFactor*(r.pos+frames.MaxWords)
	if wastedTooMuch || !header.Plausible(r.pos, frames.MaxWords) {
		return nil
	}

	padded, _ := r.in.Peek(int(header.Span() * frames.WordBytes)) // short in a recording that was cut
	frame := buffer[:header.Words()]
	copied := copy(frames.Bytes(frame), padded)
	if copied < len(frame)*frames.WordBytes || !frames.Intact(r.pos, frame) {
		r.wasted += header.Words()
		return nil
	}

	_, _ = r.in.Discard(len(padded))
	r.pos += header.Span()
	return frame
}

// RecordingWriter writes frames one after another. It keeps the first error of writing for Flush.
type RecordingWriter struct {
	out *bufio.Writer
	pos uint64
}

// NewRecordingWriter starts a recording on w.
func NewRecordingWriter(w io.Writer) *RecordingWriter {
	preamble := NewPreamble()
	preamble.Recording = 1

	out := bufio.NewWriterSize(w, writeBufferBytes)
	_, _ = out.Write(frames.Bytes(frames.One(&preamble)))
	return &RecordingWriter{out: out, pos: preambleWords}
}

// Size returns the bytes written so far.
func (w *RecordingWriter) Size() int64 { return int64(w.pos * frames.WordBytes) }

// Rewind makes the next frame the one that follows the given size. The frames past it must have been flushed.
func (w *RecordingWriter) Rewind(size int64) { w.pos = uint64(size) / frames.WordBytes }

var zeros [stepBytes]byte

// Write seals a frame in place and writes it.
func (w *RecordingWriter) Write(frame []uint64, kind frames.Kind, stream uint16) {
	frames.Seal(frame, w.pos, kind, stream)
	words := uint64(len(frame))
	span := frames.Span(words)

	_, _ = w.out.Write(frames.Bytes(frame))
	_, _ = w.out.Write(zeros[:(span-words)*frames.WordBytes])
	w.pos += span
}

// Flush passes on what is buffered.
func (w *RecordingWriter) Flush() error { return w.out.Flush() }
