package kernelname

import (
	"regexp"
	"strings"
)

// node is a C++ name without its parameters.
type node struct {
	scopes  []string // the namespaces and classes that it is in, the outermost first
	name    string
	args    []node   // of a template
	lambdas []lambda // if it is a lambda inside name: those that hold it, and then itself
}

type lambda struct {
	parameter string // the first one's type
	number    string // among those of its function, from 1
}

// enter returns the name that a word gives to something inside n.
func (n node) enter(word string) node {
	name := strings.TrimSuffix(strings.TrimPrefix(word, "void "), " const")
	followsResult := n.name == "void" || strings.Contains(word, " ")
	if n.name == "" || followsResult {
		return node{name: name}
	}
	return node{scopes: append(n.scopes, lastWord(n.name)), name: name}
}

// lastWord takes the type of a function's result off the start of its name.
func lastWord(s string) string { return s[strings.LastIndexByte(s, ' ')+1:] }

// maxDepth is the deepest that template arguments are read. Those below it are passed over.
const maxDepth = 16

// tag matches what a demangler adds to a name, as for the .kd of AMD's kernels.
var tag = regexp.MustCompile(`\[(clone |abi:)[^\]]*\]`)

func parse(full string) node {
	p := parser{rest: tag.ReplaceAllString(full, "")}
	return p.name(0)
}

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
			n = n.enter(word)
		}
		if p.rest == "" {
			return n
		}

		switch next := p.rest[0]; {
		case next == '<' && depth < maxDepth:
			n.args = p.arguments(depth + 1)
		case next == '{':
			if rest, ok := strings.CutPrefix(p.skipBrackets(), "lambda("); ok {
				n.lambdas = append(n.lambdas, parseLambda(rest))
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

// parseLambda reads what follows a lambda's opening bracket, such as "int, float)#2".
func parseLambda(s string) lambda {
	end := max(0, strings.LastIndexByte(s, ')'))
	_, number, _ := strings.Cut(s[end:], "#")
	parameters := parser{rest: s[:end]}
	return lambda{parameter: parameters.name(maxDepth).name, number: number}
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
