// Package text makes users' text safe for labels, log lines and terminals, and reads text files
// whatever their encoding and line ends.
package text

import (
	"crypto/sha256"
	"encoding/base32"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable returns s with control characters and broken UTF-8 written as Go escapes,
// so that s is valid in a label and cannot end a line or steer a terminal.
func Printable(s string) string {
	if isPlainASCII(s) || (utf8.ValidString(s) && !strings.ContainsFunc(s, unprintable)) {
		return s
	}

	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		broken := r == utf8.RuneError && size == 1
		if broken || unprintable(r) {
			out.WriteString(escape(s[:size]))
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// isPlainASCII is the quick test, which nearly all names pass.
func isPlainASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

func unprintable(r rune) bool {
	return !unicode.IsGraphic(r)
}

// escape returns s as in a Go string literal, without the quotes.
func escape(s string) string {
	quoted := strconv.QuoteToASCII(s)
	return quoted[1 : len(quoted)-1]
}

// MaxLabel is the most characters in a label value.
const MaxLabel = 128

// Label returns s as a label value: printable, and at most MaxLabel characters.
// A text that had to be cut ends in a hash of the whole, so different texts stay different.
func Label(s string) string {
	printable := Printable(s)
	if len(printable) <= MaxLabel || utf8.RuneCountInString(printable) <= MaxLabel {
		return printable
	}

	suffix := "~" + Hash(s)
	kept := []rune(printable)[:MaxLabel-len(suffix)]
	return string(kept) + suffix
}

var notInLabelName = regexp.MustCompile(`[^a-zA-Z0-9_]`)

// LabelName puts an underscore in place of each character that a label's name may not have.
func LabelName(s string) string { return notInLabelName.ReplaceAllString(s, "_") }

// Hash returns eight characters that tell s from other texts, the same in every release.
func Hash(s string) string {
	const bytesInEightCharacters = 5

	sum := sha256.Sum256([]byte(s))
	return strings.ToLower(base32.HexEncoding.EncodeToString(sum[:bytesInEightCharacters]))
}
