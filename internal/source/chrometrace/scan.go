package chrometrace

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// This file picks values out of an event that the decoder has validated, without decoding the rest of it.
// Most events are of no interest, and that shows in their first bytes.

// members yields an object's keys, without their quotes, and its values as JSON. Any other value has no members.
func members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if len(object) == 0 || object[0] != '{' {
			return
		}
		rest := object
		for {
			keyStart := bytes.IndexByte(rest, '"')
			if keyStart < 0 {
				return
			}
			keyEnd := closingQuote(rest, keyStart)
			key := rest[keyStart+1 : keyEnd]

			rest = rest[keyEnd+1:]
			for rest[0] <= ' ' || rest[0] == ':' {
				rest = rest[1:]
			}

			length := valueLength(rest)
			if !yield(key, rest[:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}

// valueLength measures the value that text starts with. The value must be a member of an object that ends in text.
func valueLength(text []byte) int {
	switch text[0] {
	case '"':
		return closingQuote(text, 0) + 1
	case '{', '[':
		return closingBracket(text) + 1
	}
	for i := 0; ; i++ {
		if text[i] == ',' || text[i] == '}' || text[i] <= ' ' {
			return i
		}
	}
}

// closingQuote returns the index of the quote that ends the string that starts at index start.
func closingQuote(text []byte, start int) int {
	i := start
	for {
		i += 1 + bytes.IndexByte(text[i+1:], '"')
		if text[i-1] != '\\' {
			return i
		}
		// An even number of backslashes escape one another, and not the quote.
		backslashes := i - len(bytes.TrimRight(text[:i], `\`))
		if backslashes%2 == 0 {
			return i
		}
	}
}

// closingBracket returns the index of the bracket that ends the object or list that text starts with.
func closingBracket(text []byte) int {
	depth := 0
	for i := 0; ; i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
}

// unquote returns a string's text, and "" for any other value.
func unquote(value []byte) string {
	text, _ := jsontext.AppendUnquote(nil, value) // an error may only say that it has mended broken UTF-8
	return string(text)
}

// memberOf returns the value of one of an object's keys, or nil.
func memberOf(object []byte, wanted string) []byte {
	for key, value := range members(object) {
		if string(key) == wanted {
			return value
		}
	}
	return nil
}

// textOf is unquote, but allocates only for a string with escapes. The text is valid as long as the value.
func textOf(value []byte) []byte {
	if len(value) > 0 && value[0] == '"' && bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	return []byte(unquote(value))
}

func isAbsent(value []byte) bool { return value == nil || string(value) == "null" }
