// Package text keeps users' text as text in labels, log lines and terminals.
package text

import (
	"crypto/sha256"
	"encoding/base32"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable returns s with control characters and broken UTF-8 written as Go escapes,
// so that s is valid in a label and cannot end a line or steer a terminal.
func Printable(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, hidden) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		if hidden(r) || r == utf8.RuneError && n == 1 {
			quoted := strconv.QuoteToASCII(s[:n])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(s[:n])
		}
		s = s[n:]
	}
	return b.String()
}

func hidden(r rune) bool { return !unicode.IsGraphic(r) }

// MaxLabel is the most characters in a label value.
const MaxLabel = 128

// Label returns s as a label value: printable, and at most MaxLabel characters.
// A text that had to be cut ends in a hash of the whole, so different texts stay different.
func Label(s string) string {
	printable := Printable(s)
	if utf8.RuneCountInString(printable) <= MaxLabel {
		return printable
	}
	mark := "~" + Hash(s)
	return string([]rune(printable)[:MaxLabel-len(mark)]) + mark
}

// Hash returns eight characters that tell s from other texts, the same in every release.
func Hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return strings.ToLower(base32.HexEncoding.EncodeToString(sum[:5]))
}
