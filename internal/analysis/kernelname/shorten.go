package kernelname

import (
	"regexp"
	"strings"
)

// briefDepth is how many levels of template arguments the first brief form of a name shows.
const briefDepth = 6

// shorten drops a C++ name's parameters and most of its scopes, and then more and more of its template arguments until
// it fits in room bytes. The result may still be too long.
func shorten(full string, room int) string {
	root := parse(full)
	d := detail{depth: maxDepth}
	short := root.render(d)
	for depth := briefDepth; len(short) > room && depth > 0; depth-- {
		d = detail{depth: depth, brief: true}
		short = root.render(d)
	}

	// What tells kernels apart takes the room that is left, so it displaces nothing.
	d.numbers = true
	for d.scopes = mostScopes; d.scopes >= 0; d.scopes-- {
		if telling := root.render(d); len(telling) <= room {
			return telling
		}
	}
	return short
}

// detail says how much of a name to show.
type detail struct {
	depth   int  // of template arguments
	brief   bool // leave out literals, and an argument that repeats the one before
	scopes  int  // the most that a name may keep
	numbers bool // of lambdas
}

var (
	// plumbing is how PyTorch passes tensors to any kernel, so it tells no two apart.
	plumbing = regexp.MustCompile(`^(array|Array|\w*OffsetCalculator|(Load|Store)With(out)?Cast|TensorList\w*Metadata|)$`)
	// wrapper is one of PyTorch's templates whose last argument is the actual operation.
	wrapper = regexp.MustCompile(`^(gpu_kernel_impl\w*|func_wrapper_t)$`)
	literal = regexp.MustCompile(`^(-?\d|true$|false$)`)
)

func (n node) render(d detail) string {
	if wrapper.MatchString(n.name) && len(n.args) > 0 {
		return n.args[len(n.args)-1].render(d)
	}

	s := strings.Join(append(n.tellingScopes(d.scopes), n.name), "::")
	if args := n.renderArguments(d); len(args) > 0 {
		s += "<" + strings.Join(args, ",") + ">"
	}
	if len(n.lambdas) == 0 {
		return s
	}

	if parameter := n.lambdas[len(n.lambdas)-1].parameter; parameter != "" {
		s += "(" + parameter + ")"
	}
	if d.numbers {
		s += n.lambdaNumbers()
	}
	return s
}

func (n node) renderArguments(d detail) []string {
	if d.depth == 0 {
		return nil
	}

	inner := d
	inner.depth--

	var shown []string
	for _, arg := range n.args {
		if plumbing.MatchString(arg.name) || d.brief && literal.MatchString(arg.name) {
			continue
		}
		s := arg.render(inner)
		repeats := len(shown) > 0 && s == shown[len(shown)-1]
		if !d.brief || !repeats {
			shown = append(shown, s)
		}
	}
	return shown
}
