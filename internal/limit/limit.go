// Package limit bounds how much of an input is read.
package limit

import (
	"fmt"
	"io"
)

// Reader fails once it has given a number of bytes, if its source has more. Unlike with io.LimitReader, input that is
// too long cannot pass for input that has ended.
type Reader struct {
	source      io.Reader
	bytes, left int
	what        string
	err         error
}

// NewReader returns a reader of at most bytes. Its error says that what, such as "an event", is larger than that.
func NewReader(source io.Reader, bytes int, what string) *Reader {
	return &Reader{source: source, bytes: bytes, left: bytes, what: what}
}

// Renew starts the count again. A reader that is renewed after each record bounds the records, and not their number.
func (r *Reader) Renew() { r.left = r.bytes }

// Err returns the error of having passed the limit, or nil.
func (r *Reader) Err() error { return r.err }

func (r *Reader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.source.Read(p[:min(len(p), r.left+1)])
	if n > r.left {
		r.err = Exceeded(r.what, r.bytes)
		return r.left, r.err
	}
	r.left -= n
	return n, err
}

// Exceeded returns the error for what is larger than a limit, which is a whole number of KiB.
func Exceeded(what string, bytes int) error {
	size := fmt.Sprint(bytes>>10, " KiB")
	if bytes%(1<<20) == 0 {
		size = fmt.Sprint(bytes>>20, " MiB")
	}
	return fmt.Errorf("%s is over the limit of %s", what, size)
}
