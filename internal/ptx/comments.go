package ptx

import "strings"

// blankComments replaces comments with spaces and keeps their line ends, so that offsets and lines stay the same.
func blankComments(source string) (string, error) {
	var code strings.Builder
	code.Grow(len(source))
	for at := 0; at < len(source); {
		rest := source[at:]
		switch {
		case rest[0] == 0:
			return "", errorAt(source, at, "this is not PTX text: make that with nvcc -ptx")
		case rest[0] == '"':
			length, closed := stringLength(rest)
			if !closed {
				return "", errorAt(source, at, "a string does not end")
			}
			at += length
		case strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*"):
			length, closed := commentLength(rest)
			if !closed {
				return "", errorAt(source, at, "a comment does not end")
			}
			code.WriteString(source[code.Len():at])
			writeBlanked(&code, rest[:length])
			at += length
		default:
			at++
		}
	}
	code.WriteString(source[code.Len():])
	return code.String(), nil
}

// stringLength measures the string that text starts with, quotes included. A string must end on its own line.
func stringLength(text string) (length int, closed bool) {
	content, _, closed := strings.Cut(text[1:], `"`)
	if !closed || strings.Contains(content, "\n") {
		return 0, false
	}
	return len(content) + len(`""`), true
}

// commentLength measures the comment that text starts with.
func commentLength(text string) (length int, closed bool) {
	if strings.HasPrefix(text, "//") {
		line, _, _ := strings.Cut(text, "\n")
		return len(line), true
	}
	content, _, closed := strings.Cut(text[len("/*"):], "*/")
	return len(content) + len("/**/"), closed
}

func writeBlanked(code *strings.Builder, comment string) {
	for _, c := range []byte(comment) {
		if c != '\n' {
			c = ' '
		}
		code.WriteByte(c)
	}
}

func errorAt(source string, offset int, problem string) error {
	line := 1 + strings.Count(source[:offset], "\n")
	return &Error{Line: line, Problem: problem}
}
