package gpulog

import (
	"iter"
	"slices"
)

// Reset empties the batch's slices and keeps their memory.
func (b *Batch) Reset() {
	for _, k := range kinds {
		k.reset(b)
	}
}

func (b *Batch) empty() bool {
	for _, k := range kinds {
		if k.count(b) > 0 {
			return false
		}
	}
	return true
}

// Append adds copies of another batch's records, which stay valid after it. It leaves Process and Status alone.
func (b *Batch) Append(other *Batch) {
	// Backwards, so that a record that points at those of an earlier kind sees how many of them b had before.
	for _, k := range slices.Backward(kinds) {
		k.appendTo(b, other)
	}
}

// Kinds yields the name of each kind of record that the batch has, such as "work" or "loss".
func (b *Batch) Kinds() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, k := range kinds {
			if k.count(b) > 0 && !yield(k.info().name) {
				return
			}
		}
	}
}

// Sink takes batches, from one goroutine at a time. It must not change them.
type Sink interface {
	Consume(*Batch)
}

// SinkFunc makes a function a [Sink].
type SinkFunc func(*Batch)

// Consume calls f.
func (f SinkFunc) Consume(b *Batch) { f(b) }

// Sinks hands each batch to each of its sinks, in order.
type Sinks []Sink

// Consume implements [Sink].
func (s Sinks) Consume(b *Batch) {
	for _, sink := range s {
		sink.Consume(b)
	}
}
