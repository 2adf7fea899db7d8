package kernelname

import (
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Name is a kernel's name for people. Both forms are printable.
type Name struct {
	Label string // short enough for a metric's label
	raw   string
}

// Full returns the whole name, demangled.
func (n Name) Full() string {
	if !isMangled(n.raw) {
		return text.Printable(Full(n.raw))
	}
	return fullNames.Get(n.raw, func() string { return text.Printable(Full(n.raw)) })
}

const (
	// maxCacheBytes holds about 50,000 labels.
	maxCacheBytes = 8 << 20
	// maxFullBytes holds a few thousand whole names. Only kernels with spans need theirs, but again for each new grid.
	maxFullBytes = 2 << 20
	// entryBytes is about what an entry takes besides its text.
	entryBytes = 48
)

// These are shared by the whole program: shortening a name takes up to a millisecond, and every rank and every output
// needs the same ones.
var (
	labels    = recent.NewMemo[string](maxCacheBytes, bytesOf)
	fullNames = recent.NewMemo[string](maxFullBytes, bytesOf)
)

func bytesOf(name string) int { return entryBytes + quota.TextBytes(name) }

// Of returns the name for people of the kernel that the driver calls raw. Any goroutine may call it.
func Of(raw string) Name {
	if len(raw) <= maxUnshortened && !isMangled(raw) { // there is little to work out
		return Name{Label: Label(raw), raw: raw}
	}
	// A label may be a part of a much longer string.
	label := labels.Get(raw, func() string { return strings.Clone(Label(raw)) })
	return Name{Label: label, raw: raw}
}
