package text

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// Reader returns r's text as UTF-8, going by its byte-order mark if it has one.
func Reader(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// UnixLines returns r's text without carriage returns.
func UnixLines(r io.Reader) io.Reader {
	return transform.NewReader(r, runes.Remove(runes.Predicate(func(c rune) bool { return c == '\r' })))
}
