package testkit

import (
	"bytes"
	"io"
	"strings"
)

// Endless returns a reader of head, and then of unit again and again.
func Endless(head, unit string) io.Reader {
	const pieceBytes = 64 << 10

	piece := strings.Repeat(unit, 1+pieceBytes/len(unit))
	return Generated(head, func(int) string { return piece })
}

// Generated returns a reader of head, and then of piece(0), piece(1) and so on without end.
func Generated(head string, piece func(i int) string) io.Reader {
	return &generated{pending: bytes.NewBufferString(head), piece: piece}
}

type generated struct {
	pending *bytes.Buffer
	piece   func(i int) string
	next    int
}

func (g *generated) Read(p []byte) (int, error) {
	for g.pending.Len() < len(p) {
		g.pending.WriteString(g.piece(g.next))
		g.next++
	}
	return g.pending.Read(p)
}
