package text

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestEncodingsAndLineEnds(t *testing.T) {
	for in, want := range map[string]string{
		"a\nb\r\nc\rd\r\r\n\n":         "a\nb\nc\nd\n\n\n",
		"\xef\xbb\xbfé\r\n":            "é\n",
		"\xff\xfe\xe9\x00\r\x00\n\x00": "é\n",
		"\xfe\xff\x00\xe9\x00\r":       "é\n",
		"no mark, \xff as it is":       "no mark, \xff as it is",
	} {
		// One byte at a time, so that each CR LF is split between two reads.
		got, err := io.ReadAll(UnixLines(iotest.OneByteReader(Reader(strings.NewReader(in)))))
		if err != nil || string(got) != want {
			t.Errorf("%q reads as %q (%v), want %q", in, got, err, want)
		}
	}
}
