package chrometrace

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// After a fault, quotes and brackets can no longer be matched. So the decoder goes on at the next landmark: what looks
// like the start of an event, or the key of a member that is read.

var (
	firstKeysOfEvents = []string{"ph", "name", "cat", "ts", "dur", "pid", "tid", "args"}
	keysOfMembers     = []string{eventsKey, devicesKey, baseTimeKey, rankKey}
)

// damage is text that was passed over.
type damage struct {
	text     []byte // from the start of the value that has the fault, without punctuation before it
	offset   int64  // of that start in the file
	cause    error
	endsFile bool // no landmark follows
}

// skipDamage takes an error for which isBadSyntax holds. Unless the damage ends the file, the decoder is then at the
// start of a made-up document that goes on at the next landmark. That is a bare list only if the real one is.
func (d *decoder) skipDamage(syntaxErr error, isList bool) (damage, error) {
	fault, _ := errors.AsType[*jsontext.SyntacticError](syntaxErr)
	start := d.offset()
	text := slices.Clone(d.UnreadBuffer())
	valueStart := len(text) - len(bytes.TrimLeft(text, punctuation))

	// The fault may show only in the next event, so the search starts inside this one. It need not if the fault is a
	// missing comma before it. It never goes back past the last fault, or text could be read over and over.
	faultOffset := d.base + fault.ByteOffset
	from := min(faultOffset-start, int64(valueStart)+1)
	from = max(from, d.lastFault-start)
	d.lastFault = faultOffset

	text, landmark, err := d.readToLandmark(text, int(from))
	skipped := bytes.TrimLeft(text[:landmark], punctuation)
	bad := damage{
		text:     skipped,
		offset:   start + int64(landmark-len(skipped)),
		cause:    fault.Err,
		endsFile: landmark == len(text),
	}
	if bad.endsFile {
		return bad, err
	}

	opening := "{"
	if text[landmark] == '{' && isList {
		opening = "["
	} else if text[landmark] == '{' {
		opening = `{"` + eventsKey + `":[`
	}
	rest := io.MultiReader(strings.NewReader(opening), bytes.NewReader(text[landmark:]), d.rest)
	d.restart(rest, start+int64(landmark-len(opening)))
	return bad, nil
}

// readToLandmark lengthens text until it has a landmark at or after an index. With none, it returns the text's length.
func (d *decoder) readToLandmark(text []byte, from int) (longer []byte, landmark int, err error) {
	const step = 512

	d.limited.Renew()
	searched := min(from, len(text))
	for {
		// Each landmark ends in a key and its colon.
		for {
			colon := bytes.IndexByte(text[searched:], ':')
			if colon < 0 {
				break
			}
			if landmark := landmarkEnding(text[:searched+colon]); landmark >= from {
				return text, landmark, nil
			}
			searched += colon + 1
		}
		searched = len(text)

		text = slices.Grow(text, step)
		n, err := d.rest.Read(text[len(text) : len(text)+step])
		text = text[:len(text)+n]
		if n == 0 && errors.Is(err, io.EOF) {
			return text, len(text), nil
		}
		if n == 0 && err != nil {
			return text, len(text), err
		}
	}
}

// landmarkEnding returns the index of the landmark whose key text ends with, or -1.
func landmarkEnding(text []byte) int {
	const longestKey = len(baseTimeKey)

	text, isQuoted := bytes.CutSuffix(bytes.TrimRight(text, space), []byte(`"`))
	near := max(0, len(text)-longestKey-1)
	quote := near + bytes.LastIndexByte(text[near:], '"')
	if !isQuoted || quote < near {
		return -1
	}

	key := string(text[quote+1:])
	if slices.Contains(keysOfMembers, key) {
		return quote
	}
	before, opensObject := bytes.CutSuffix(bytes.TrimRight(text[:quote], space), []byte("{"))
	outside := bytes.TrimRight(before, space)
	isNested := bytes.HasSuffix(outside, []byte(":")) || bytes.HasSuffix(outside, []byte("["))
	if opensObject && (key == "ph" || !isNested && slices.Contains(firstKeysOfEvents, key)) {
		return len(before)
	}
	return -1
}
