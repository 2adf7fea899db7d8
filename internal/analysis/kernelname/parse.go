package kernelname

import (
	"regexp"
	"strings"
)

// node is a C++ name without its scopes and parameters.
type node struct {
	name   string
	args   []node // of a template
	lambda string // the first parameter's type, if it is a lambda inside name
}

// maxDepth is the deepest that template arguments are read. Those below it are passed over.
const maxDepth = 16

// parser reads a demangled name. It takes any text, and makes what it can of it.
type parser struct{ rest string }

// qualifier matches the words that name nothing.
var qualifier = regexp.MustCompile(`^(operator|const|volatile|[*& ])*$`)

// name reads up to the end of a template argument, or at depth 0 of the text. Of a qualified name it keeps the last
// part that says something: for a lambda, that is the function that holds it.
func (p *parser) name(depth int) node {
	var n node
	for {
		if word := p.word(); !qualifier.MatchString(word) {
			n = node{name: strings.TrimSuffix(strings.TrimPrefix(word, "void "), " const")}
		}
		if p.rest == "" {
			return n
		}

		switch next := p.rest[0]; {
		case next == '<' && depth < maxDepth:
			n.args = p.arguments(depth + 1)
		case next == '{':
			if parameters, ok := strings.CutPrefix(p.skipBrackets(), "lambda("); ok {
				n.lambda = firstParameter(parameters)
			}
		case next == '(' || next == '<':
			p.skipBrackets()
		case next == ':' || depth == 0:
			p.rest = p.rest[1:]
		default: // a comma or a closing bracket ends the argument
			return n
		}
	}
}

// word reads up to the next punctuation that gives a name its structure.
func (p *parser) word() string {
	end := strings.IndexAny(p.rest, "<>,({:")
	if end < 0 {
		end = len(p.rest)
	}
	word := p.rest[:end]
	p.rest = p.rest[end:]
	return strings.TrimSpace(word)
}

// firstParameter returns the name of the first type in what follows a lambda's opening bracket.
func firstParameter(parameters string) string {
	end := max(0, strings.LastIndexByte(parameters, ')'))
	p := parser{rest: parameters[:end]}
	return p.name(maxDepth).name
}

// arguments reads a template's arguments, with their angle brackets.
func (p *parser) arguments(depth int) []node {
	var args []node
	for p.rest != "" && p.rest[0] != '>' {
		p.rest = p.rest[1:] // the opening bracket, or a comma
		args = append(args, p.name(depth))
	}
	p.rest = strings.TrimPrefix(p.rest, ">")
	return args
}

var closingBrackets = map[byte]byte{'(': ')', '{': '}', '<': '>'}

// skipBrackets passes a bracketed stretch and returns what was inside it. One that never closes takes all the rest.
func (p *parser) skipBrackets() string {
	opening := p.rest[0]
	closing := closingBrackets[opening]

	depth := 0
	for i := range len(p.rest) {
		switch p.rest[i] {
		case opening:
			depth++
		case closing:
			depth--
		}
		if depth == 0 {
			inside := p.rest[1:i]
			p.rest = p.rest[i+1:]
			return inside
		}
	}
	p.rest = ""
	return ""
}
