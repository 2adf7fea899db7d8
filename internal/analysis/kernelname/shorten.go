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

const maxDepth = 16

type parser struct{ rest string }

// name reads up to the end of a template argument. Of a qualified name it keeps the last part that
// says something: for a lambda, that is the function that holds it.
func (p *parser) name(depth int) (n node) {
	for p.rest != "" {
		end := strings.IndexAny(p.rest, "<>,({:")
		if end < 0 {
			end = len(p.rest)
		}
		word := strings.TrimSpace(p.rest[:end])
		if p.rest = p.rest[end:]; !qualifier.MatchString(word) {
			n = node{name: strings.TrimSuffix(strings.TrimPrefix(word, "void "), " const")}
		}
		switch {
		case p.rest == "":
		case p.rest[0] == '<' && depth < maxDepth:
			n.args = p.arguments(depth + 1)
		case p.rest[0] == '{':
			if inside, ok := strings.CutPrefix(p.skip(), "lambda("); ok {
				first := parser{inside[:max(0, strings.LastIndexByte(inside, ')'))]}
				n.lambda = first.name(maxDepth).name
			}
		case p.rest[0] == '(' || p.rest[0] == '<':
			p.skip()
		case p.rest[0] == ':' || depth == 0:
			p.rest = p.rest[1:]
		default:
			return n
		}
	}
	return n
}

var qualifier = regexp.MustCompile(`^(operator|const|volatile|[*& ])*$`)

func (p *parser) arguments(depth int) (args []node) {
	for p.rest != "" && p.rest[0] != '>' {
		p.rest = p.rest[1:]
		args = append(args, p.name(depth))
	}
	p.rest = strings.TrimPrefix(p.rest, ">")
	return args
}

// skip passes a bracketed stretch and returns what was inside it.
func (p *parser) skip() string {
	open := p.rest[0]
	shut, depth := map[byte]byte{'(': ')', '{': '}', '<': '>'}[open], 0
	for i := range len(p.rest) {
		if p.rest[i] == open {
			depth++
		} else if p.rest[i] == shut {
			if depth--; depth == 0 {
				inside := p.rest[1:i]
				p.rest = p.rest[i+1:]
				return inside
			}
		}
	}
	p.rest = ""
	return ""
}

// detail says how much of a name to show.
type detail struct {
	depth int
	plain bool // numbers and repeated arguments too
}

var (
	// plumbing is how PyTorch passes tensors to any kernel.
	plumbing = regexp.MustCompile(`^(array|Array|\w*OffsetCalculator|(Load|Store)With(out)?Cast|TensorList\w*Metadata|)$`)
	wrapper  = regexp.MustCompile(`^(gpu_kernel_impl\w*|func_wrapper_t)$`)
	literal  = regexp.MustCompile(`^(-?\d|true$|false$)`)
)

func (n node) render(d detail) string {
	if wrapper.MatchString(n.name) && len(n.args) > 0 {
		return n.args[len(n.args)-1].render(d)
	}
	var args []string
	for _, a := range n.args {
		if d.depth == 0 || plumbing.MatchString(a.name) || !d.plain && literal.MatchString(a.name) {
			continue
		}
		if s := a.render(detail{d.depth - 1, d.plain}); d.plain || len(args) == 0 || s != args[len(args)-1] {
			args = append(args, s)
		}
	}
	s := n.name
	if len(args) > 0 {
		s += "<" + strings.Join(args, ",") + ">"
	}
	if n.lambda != "" {
		s += "(" + n.lambda + ")"
	}
	return s
}
