// Package ptx adds probes for package tracegen to the kernels in PTX source.
package ptx

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

type kind int

const (
	directive kind = iota
	instruction
	label
	open
	shut
)

// statement is a stretch of the source. Its text has no comments.
type statement struct {
	kind       kind
	start, end int
	line       int
	text       string
}

// Error is a fault in the source.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// blank replaces comments with spaces, so that offsets stay the same.
func blank(source string) (string, error) {
	out := []byte(source)
	for i := 0; i < len(out); i++ {
		rest, end := source[i:], 0
		switch {
		case rest[0] == '"':
			if end = strings.IndexAny(rest[1:], "\"\n"); end < 0 || rest[1+end] != '"' {
				return "", errorAt(source, i, "a string does not end")
			}
			i += end + 1
			continue
		case strings.HasPrefix(rest, "//"):
			if end = strings.IndexByte(rest, '\n'); end < 0 {
				end = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			if end = strings.Index(rest[2:], "*/") + 4; end < 4 {
				return "", errorAt(source, i, "a comment does not end")
			}
		case rest[0] == 0:
			return "", errorAt(source, i, "this is not PTX text: make that with nvcc -ptx")
		default:
			continue
		}
		for last := i + end - 1; ; i++ {
			if out[i] != '\n' {
				out[i] = ' '
			}
			if i == last {
				break
			}
		}
	}
	return string(out), nil
}

func errorAt(source string, offset int, problem string) error {
	return &Error{1 + strings.Count(source[:offset], "\n"), problem}
}

var (
	labelSyntax = regexp.MustCompile(`^[A-Za-z_$%][\w$]*[ \t]*:([^:]|$)`)
	// These directives end with their line, and not with a semicolon.
	lineDirective = regexp.MustCompile(`^\.(version|target|address_size|file|loc|b8|b16|b32|b64)\s`)
	opcodeSyntax  = regexp.MustCompile(`^(@!?\s*[%\w$]+\s+)?[a-z][\w.:]*(\s|;|[\[({])`)
	// runOn is an operand with an opcode or a predicate after it, where a semicolon should be.
	runOn = regexp.MustCompile(`,\s*[^,\s][^,\n]*[ \t\r]*\n\s*(@|[a-z]+\.[a-z]|ret;|\$\w+:)`)
)

// parse splits source into statements, and checks that its scopes close.
func parse(source string) (all []statement, err error) {
	code, err := blank(source)
	var scopes []int
	for at, line := 0, 1; err == nil; {
		start := len(code) - len(strings.TrimLeftFunc(code[at:], unicode.IsSpace))
		if start == len(code) {
			break
		}
		line += strings.Count(code[at:start], "\n")
		s := statement{start: start, line: line}
		if s.kind, at = scan(code[start:], len(scopes) > 0); at <= 0 {
			return nil, &Error{line, fmt.Sprintf("%.40q is not a whole statement", strings.Fields(code[start:min(len(code), start+80)])[0])}
		}
		at += start
		s.end, s.text = at, code[start:at]
		switch {
		case s.kind == open:
			scopes = append(scopes, line)
		case s.kind == shut && len(scopes) == 0:
			err = &Error{line, "this brace closes nothing"}
		case s.kind == shut:
			scopes = scopes[:len(scopes)-1]
		case s.kind == instruction && strings.Contains(s.text, "\n") && runOn.MatchString(s.text):
			err = &Error{line, "a semicolon is missing"}
		}
		all, line = append(all, s), line+strings.Count(s.text, "\n")
	}
	if err == nil && len(scopes) > 0 {
		err = &Error{scopes[len(scopes)-1], "this brace is never closed"}
	}
	return all, err
}

// scan returns the kind and length of the statement that code starts with, or a length of 0.
func scan(code string, inScope bool) (kind, int) {
	head := code[:min(len(code), 4096)]
	switch {
	case code[0] == '{':
		return open, 1
	case code[0] == '}':
		return shut, 1
	case lineDirective.MatchString(head):
		line, _, _ := strings.Cut(code, "\n")
		return directive, len(strings.TrimRight(line, " \t\r"))
	case code[0] == '.':
		// A function's or a section's heading ends at its brace. An initial value's braces follow "=".
		end := strings.IndexAny(code, ";{=")
		if end >= 0 && code[end] == '{' {
			return directive, end
		}
		return directive, strings.IndexByte(code, ';') + 1
	case inScope && labelSyntax.MatchString(head):
		return label, strings.IndexByte(code, ':') + 1
	case inScope && opcodeSyntax.MatchString(head):
		return instruction, strings.IndexByte(code, ';') + 1
	}
	return directive, 0
}

// op is an instruction taken apart.
type op struct {
	guard     string // "@%p1", or ""
	name      string
	modifiers []string
	operands  string
}

func parseOp(text string) (o op) {
	text = strings.TrimSuffix(text, ";")
	if m := opcodeSyntax.FindStringSubmatch(text + ";"); m != nil {
		o.guard, text = strings.Join(strings.Fields(m[1]), ""), text[len(m[1]):]
	}
	end := strings.IndexAny(text+" ", " \t\r\n[({")
	parts := strings.Split(text[:end], ".")
	o.name, o.modifiers, o.operands = parts[0], parts[1:], strings.TrimSpace(text[end:])
	return o
}

func (o *op) has(modifiers ...string) bool {
	for _, own := range o.modifiers {
		for _, m := range modifiers {
			if own == m {
				return true
			}
		}
	}
	return false
}
