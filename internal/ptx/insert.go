package ptx

import "strings"

// insertion is text to add at an offset of the source.
type insertion struct {
	offset int
	text   string
}

// insert applies insertions, which must be in the order of their offsets.
func insert(source string, insertions []insertion) string {
	length := len(source)
	for _, next := range insertions {
		length += len(next.text)
	}

	var out strings.Builder
	out.Grow(length)
	copied := 0
	for _, next := range insertions {
		out.WriteString(source[copied:next.offset])
		out.WriteString(next.text)
		copied = next.offset
	}
	out.WriteString(source[copied:])
	return out.String()
}

// longText is text that is written piece by piece. One growing buffer would leave several times its size as garbage.
type longText struct {
	pieces []string
	last   []byte
}

func (t *longText) add(text string) {
	const pieceBytes = 64 << 10

	t.last = append(t.last, text...)
	if len(t.last) >= pieceBytes {
		t.pieces = append(t.pieces, string(t.last))
		t.last = t.last[:0]
	}
}

// at returns the insertions that put the text at an offset.
func (t *longText) at(offset int) []insertion {
	var insertions []insertion
	for _, piece := range t.pieces {
		insertions = append(insertions, insertion{offset: offset, text: piece})
	}
	return append(insertions, insertion{offset: offset, text: string(t.last)})
}
