package text

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader returns r's text as UTF-8, going by its byte-order mark if it has one.
func Reader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// UnixLines returns r's text with every kind of line end as a line feed.
func UnixLines(r io.Reader) io.Reader {
	return &unixLines{source: r}
}

type unixLines struct {
	source      io.Reader
	afterReturn bool // the last byte was a carriage return; its line feed may come in the next read
}

func (u *unixLines) Read(p []byte) (int, error) {
	n, err := u.source.Read(p)

	out := p[:0] // never longer than the input, so it is converted in place
	for _, c := range p[:n] {
		switch {
		case c == '\r':
			out = append(out, '\n')
		case c == '\n' && u.afterReturn:
			// The carriage return has already ended this line.
		default:
			out = append(out, c)
		}
		u.afterReturn = c == '\r'
	}
	return len(out), err
}
