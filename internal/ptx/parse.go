package ptx

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// statement is a stretch of the source.
type statement struct {
	kind       statementKind
	start, end int    // offsets in the source
	line       int    // of its start
	text       string // without comments
}

type statementKind int

const (
	directive statementKind = iota
	instruction
	label
	openBrace
	closeBrace
)

// depthChange returns 1 for a statement that opens a scope, -1 for one that closes it, and otherwise 0.
func (s statement) depthChange() int {
	switch s.kind {
	case openBrace:
		return 1
	case closeBrace:
		return -1
	}
	return 0
}

// closingBrace returns the index of the brace that closes the one at index open. parse has checked that there is one.
func closingBrace(statements []statement, open int) int {
	depth := 0
	for i := open; ; i++ {
		depth += statements[i].depthChange()
		if depth == 0 {
			return i
		}
	}
}

const guardPattern = `@\s*!?\s*[%\w$]+\s+`

var (
	labelSyntax = regexp.MustCompile(`^[A-Za-z_$%][\w$]*[ \t]*:([^:]|$)`)
	// lineDirective matches the directives that end with their line, and not with a semicolon.
	lineDirective = regexp.MustCompile(`^\.(version|target|address_size|file|loc|b8|b16|b32|b64)\s`)
	guardSyntax   = regexp.MustCompile(`^` + guardPattern)
	// instructionSyntax matches an instruction up to the end of its opcode.
	instructionSyntax = regexp.MustCompile(`^(?:` + guardPattern + `)?[a-z][\w.:]*[\s;\[({%$]`)
	// missingSemicolon matches an operand that has an opcode, a guard or a label on the line after it.
	missingSemicolon = regexp.MustCompile(`,\s*[^,\s][^,\n]*[ \t\r]*\n\s*(@|[a-z]+\.[a-z]|ret;|\$\w+:)`)
)

// parse splits source into statements, and checks that its braces match. Of a function whose heading is not wanted,
// it leaves out what is between the outer braces.
func parse(source string, isWanted func(heading statement) bool) ([]statement, error) {
	code, err := blankComments(source)
	if err != nil {
		return nil, err
	}

	p := parser{code: code, line: 1}
	var statements []statement
	inWanted := false // the function that was opened last is wanted
	for p.skipSpace() {
		depthBefore := len(p.scopes)
		s, err := p.next()
		if err != nil {
			return nil, err
		}

		isInner := depthBefore > 0 && len(p.scopes) > 0
		if s.kind == openBrace && !isInner {
			inWanted = len(statements) > 0 && isWanted(statements[len(statements)-1])
		}
		if isInner && !inWanted {
			continue
		}
		if len(statements) == maxStatements {
			err := tooMany(s.line, "statements", maxStatements)
			err.Problem += fewerKernels
			return nil, err
		}
		statements = append(statements, s)
	}

	if len(p.scopes) > 0 {
		return nil, &Error{Line: p.scopes[len(p.scopes)-1], Problem: "this brace is never closed"}
	}
	return statements, nil
}

// parser is a position in code that has no comments.
type parser struct {
	code   string
	offset int
	line   int
	scopes []int // the lines of the braces that are open, innermost last
}

// advance moves past length bytes, and returns them.
func (p *parser) advance(length int) string {
	text := p.code[p.offset : p.offset+length]
	p.offset += length
	p.line += strings.Count(text, "\n")
	return text
}

// skipSpace moves to the next statement, and reports whether there is one.
func (p *parser) skipSpace() bool {
	rest := p.code[p.offset:]
	trimmed := strings.TrimLeftFunc(rest, unicode.IsSpace)
	p.advance(len(rest) - len(trimmed))
	return trimmed != ""
}

// next reads the statement at the parser's position.
func (p *parser) next() (statement, error) {
	rest := p.code[p.offset:]
	kind, length := measure(rest, len(p.scopes) > 0)
	if length == 0 {
		problem := fmt.Sprintf("%.40q is not a whole statement", firstField(rest))
		return statement{}, &Error{Line: p.line, Problem: problem}
	}

	s := statement{kind: kind, start: p.offset, end: p.offset + length, line: p.line}
	s.text = p.advance(length)

	switch kind {
	case openBrace:
		if len(p.scopes) == maxDepth {
			return statement{}, tooMany(s.line, "nested braces", maxDepth)
		}
		p.scopes = append(p.scopes, s.line)
	case closeBrace:
		if len(p.scopes) == 0 {
			return statement{}, &Error{Line: s.line, Problem: "this brace closes nothing"}
		}
		p.scopes = p.scopes[:len(p.scopes)-1]
	case instruction:
		if strings.Contains(s.text, "\n") && missingSemicolon.MatchString(s.text) {
			return statement{}, &Error{Line: s.line, Problem: "a semicolon is missing"}
		}
	}
	return s, nil
}

// maxHead is how much of the code the regular expressions see. They are much slower on a long input.
const maxHead = 4096

// measure returns the kind and length of the statement that code starts with, or a length of 0 if there is none.
// Labels and instructions can only be inside a scope.
func measure(code string, inScope bool) (statementKind, int) {
	head := code[:min(len(code), maxHead)]
	switch {
	case code[0] == '{':
		return openBrace, 1
	case code[0] == '}':
		return closeBrace, 1
	case lineDirective.MatchString(head):
		line, _, _ := strings.Cut(code, "\n")
		return directive, len(strings.TrimRight(line, " \t\r"))
	case code[0] == '.':
		return directive, directiveLength(code)
	case inScope && labelSyntax.MatchString(head):
		return label, lengthThrough(code, ':')
	case inScope && instructionSyntax.MatchString(head):
		return instruction, lengthThrough(code, ';')
	}
	return directive, 0
}

// directiveLength measures a directive. The heading of a function or a section ends before its brace.
// Any other directive ends with a semicolon, and if it has braces, they hold an initial value and follow "=".
func directiveLength(code string) int {
	end := strings.IndexAny(code, ";{=")
	if end >= 0 && code[end] == '{' {
		return end
	}
	return lengthThrough(code, ';')
}

// lengthThrough returns the length of code up to and including the first c, or 0 if it has none.
func lengthThrough(code string, c byte) int {
	return strings.IndexByte(code, c) + 1
}

// firstField returns text up to its first white space.
func firstField(text string) string {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end]
	}
	return text
}

func withoutSpace(text string) string {
	return strings.Join(strings.Fields(text), "")
}
