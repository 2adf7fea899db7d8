package kernelclass

import "strings"

// words is some identifiers, divided into words at punctuation, at digits and where the case changes.
type words struct {
	letters string // in lower case, with no punctuation, and a space after each identifier
	edges   []bool // whether a word starts or ends before each of those
}

func wordsOf(identifiers ...string) words {
	var letters []byte
	var edges []bool
	for _, identifier := range identifiers {
		for i := range len(identifier) {
			c := identifier[i]
			if kindOf(c) == punctuation {
				continue
			}
			if kindOf(c) == upper {
				c += 'a' - 'A'
			}
			letters = append(letters, c)
			edges = append(edges, startsWord(identifier, i))
		}
		letters = append(letters, ' ')
		edges = append(edges, true)
	}
	return words{letters: string(letters), edges: edges}
}

type characterKind int

const (
	punctuation characterKind = iota
	lower
	upper
	digit
)

func kindOf(c byte) characterKind {
	switch {
	case 'a' <= c && c <= 'z':
		return lower
	case 'A' <= c && c <= 'Z':
		return upper
	case '0' <= c && c <= '9':
		return digit
	default:
		return punctuation
	}
}

func startsWord(identifier string, i int) bool {
	if i == 0 {
		return true
	}
	before := kindOf(identifier[i-1])
	kind := kindOf(identifier[i])
	switch {
	case before == upper && kind == lower:
		return false
	case before == upper && kind == upper: // as the N of RMSNorm
		return i+1 < len(identifier) && kindOf(identifier[i+1]) == lower
	default:
		return before != kind
	}
}

// phrase is one or more whole words in a row, run together: "allreduce" is in all_reduce_kernel and in AllReduce, and
// not in small_reduce. With a * at an end, it may start or stop within a word there.
type phrase struct {
	letters            string
	openStart, openEnd bool
}

func parsePhrase(written string) phrase {
	var p phrase
	written, p.openStart = strings.CutPrefix(written, "*")
	p.letters, p.openEnd = strings.CutSuffix(written, "*")
	return p
}

func (w words) has(p phrase) bool {
	for from := 0; ; {
		offset := strings.Index(w.letters[from:], p.letters)
		if offset < 0 {
			return false
		}
		start := from + offset
		starts := p.openStart || w.edges[start]
		ends := p.openEnd || w.edges[start+len(p.letters)]
		if starts && ends {
			return true
		}
		from = start + 1
	}
}
