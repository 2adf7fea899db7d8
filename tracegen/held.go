package tracegen

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// heldLog is a copy of a probe's log that waits for its launch to end.
type heldLog struct {
	gpulog.Origin
	site  *gpulog.Site
	time  int64
	block int // its thread block's number, once the launch is analysed

	// Each word of the log, as a varint of its difference from the one before. The threads of a warp mostly have close
	// addresses and one size, so that is a byte or two for each eight.
	differences []byte
}

const maxLogWords = recordWords * warpSize

func hold(log *gpulog.Log) *heldLog {
	var buffer [maxLogWords * binary.MaxVarintLen64]byte
	packed := buffer[:0]
	var last uint64
	for _, word := range log.Data {
		packed = binary.AppendVarint(packed, int64(word-last))
		last = word
	}
	return &heldLog{Origin: log.Origin, site: log.Site, time: log.Time, differences: slices.Clone(packed)}
}

// columns returns each thread's value and extent, in buffer.
func (l *heldLog) columns(buffer *[maxLogWords]uint64) (values, extents []uint64) {
	threads := l.Len()
	rest := l.differences
	var word uint64
	for i := range recordWords * threads {
		difference, length := binary.Varint(rest)
		rest = rest[length:]
		word += uint64(difference)
		buffer[i] = word
	}
	return buffer[:threads], buffer[threads : recordWords*threads]
}

// bytes returns the memory that it takes, with its place in a list that has spare ones.
func (l *heldLog) bytes() int {
	return int(unsafe.Sizeof(*l)+2*unsafe.Sizeof(l)) + cap(l.differences)
}
