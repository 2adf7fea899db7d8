package text

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader returns r's text as UTF-8, going by its byte-order mark if it has one.
func Reader(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// UnixLines returns r's text with every kind of line end as a line feed.
func UnixLines(r io.Reader) io.Reader { return &unixLines{Reader: r} }

type unixLines struct {
	io.Reader
	afterReturn bool
}

func (u *unixLines) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	out := p[:0]
	for _, c := range p[:n] {
		if c == '\r' {
			out = append(out, '\n')
		} else if c != '\n' || !u.afterReturn {
			out = append(out, c)
		}
		u.afterReturn = c == '\r'
	}
	return len(out), err
}
