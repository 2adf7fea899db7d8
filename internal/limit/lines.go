package limit

import (
	"bytes"
	"io"
)

// Lines returns a reader that fails within the first line that is longer than maxBytes. Any kind of line end counts.
func Lines(source io.Reader, maxBytes int) io.Reader {
	return &lines{source: source, maxBytes: maxBytes}
}

type lines struct {
	source   io.Reader
	maxBytes int
	length   int // of the last line so far
}

func (l *lines) Read(p []byte) (int, error) {
	if l.length > l.maxBytes {
		return 0, Exceeded("a line", l.maxBytes)
	}

	// A line that is too long cannot also end within so short a read.
	n, err := l.source.Read(p[:min(len(p), l.maxBytes-l.length+1)])
	l.length += n
	if end := bytes.LastIndexAny(p[:n], "\r\n"); end >= 0 {
		l.length = n - end - 1
	}
	return n, err
}
