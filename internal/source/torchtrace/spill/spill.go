// Package spill holds bytes until a trace has been read to its end: the first in memory, and the rest in a file.
package spill

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/gpuexporter/gpu-exporter/internal/limit"
)

const (
	memoryBytes = 4 << 20
	fileBytes   = 256 << 20
)

// Buffer is written in pieces, which can be read back in any order. Its zero value is ready, and it ends with Close.
type Buffer struct {
	memory   []byte
	file     *os.File // nil until it is needed
	fileSize int64
}

// Add copies a piece, and returns a reader of it.
func (b *Buffer) Add(piece []byte) (*io.SectionReader, error) {
	size := int64(len(piece))
	if len(b.memory)+len(piece) <= memoryBytes {
		b.memory = append(b.memory, piece...)
		return io.NewSectionReader(inMemory{b}, int64(len(b.memory))-size, size), nil
	}
	if b.fileSize+size > fileBytes {
		return nil, limit.Exceeded("their temporary file", fileBytes)
	}

	if b.file == nil {
		file, err := os.CreateTemp("", "gpu-exporter-")
		if err != nil {
			return nil, fmt.Errorf("%w: set TMPDIR", err)
		}
		_ = os.Remove(file.Name()) // so that it goes however the program ends
		b.file = file
	}
	if _, err := b.file.WriteAt(piece, b.fileSize); err != nil {
		return nil, err
	}
	b.fileSize += size
	return io.NewSectionReader(b.file, b.fileSize-size, size), nil
}

// inMemory follows a buffer's memory, which moves as it grows.
type inMemory struct{ buffer *Buffer }

func (m inMemory) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m.buffer.memory).ReadAt(p, offset)
}

// Close drops all pieces.
func (b *Buffer) Close() {
	if b.file != nil {
		_ = b.file.Close()
	}
	*b = Buffer{}
}
