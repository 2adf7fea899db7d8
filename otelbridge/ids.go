package otelbridge

import (
	"hash/fnv"
	"math/bits"
)

// idSource derives the ids of one process's spans and traces from what they stand for. The same thing then has the
// same id after the exporter restarts, and when a recording is sent again.
type idSource struct{ seed uint64 }

// idKind keeps apart the ids of different things that are derived from the same numbers.
type idKind uint64

const (
	windowID idKind = 1 + iota
	traceIDHigh
	traceIDLow
	stepID
	workID
	regionID
	incidentID
)

// These are wyhash's constants for mixing by multiplication.
const (
	mixSalt   = 0xa0761d6478bd642f
	mixFactor = 0xe7037ed1a0b428db
)

func newIDSource(session string) idSource {
	h := fnv.New64a()
	_, _ = h.Write([]byte(session)) // a hash never fails to write
	return idSource{seed: h.Sum64()}
}

// derive returns an id that is never 0, which OpenTelemetry takes for none.
func (s idSource) derive(kind idKind, parts ...uint64) uint64 {
	id := mix(s.seed, uint64(kind))
	for _, part := range parts {
		id = mix(id, part)
	}
	return max(id, 1)
}

func mix(state, part uint64) uint64 {
	high, low := bits.Mul64(state^part^mixSalt, mixFactor)
	return high ^ low
}
