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
	inMemory int      // bytes
	file     *os.File // nil until it is needed
	fileSize int64
}

// Add copies a piece, and returns a reader of it.
func (b *Buffer) Add(piece []byte) (*io.SectionReader, error) {
	size := int64(len(piece))
	if b.inMemory+len(piece) <= memoryBytes {
		b.inMemory += len(piece)
		return io.NewSectionReader(bytes.NewReader(bytes.Clone(piece)), 0, size), nil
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

// Close ends the use of all readers.
func (b *Buffer) Close() {
	if b.file != nil {
		_ = b.file.Close()
	}
	*b = Buffer{}
}
