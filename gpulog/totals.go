package gpulog

import "math"

// totals is what a recording keeps of one process past its cap: a few records that give the same counters as all that
// were folded into them. Each kind's rules say how.
type totals struct {
	Batch
	indexes map[any]any // from a pointer to one of Batch's slices, to the places of its index
}

func (t *totals) add(b *Batch) {
	for _, k := range kinds {
		k.foldBatch(t, b)
	}
}

// index finds the records of one kind in totals by a key.
type index[K comparable, T any] struct {
	list   *[]T
	places map[K]int
}

// indexOf returns the index of one of t's slices. A slice is always indexed by the same type of key.
func indexOf[K comparable, T any](t *totals, list *[]T) index[K, T] {
	if t.indexes == nil {
		t.indexes = map[any]any{}
	}
	if t.indexes[list] == nil {
		t.indexes[list] = map[K]int{}
	}
	return index[K, T]{list: list, places: t.indexes[list].(map[K]int)}
}

// at returns the record that key stands for, which starts as initial. The pointer is valid until the next call.
func (x index[K, T]) at(key K, initial T) *T {
	place, ok := x.places[key]
	if !ok {
		place = len(*x.list)
		x.places[key] = place
		*x.list = append(*x.list, initial)
	}
	return &(*x.list)[place]
}

// restartIfFull makes key start a new record, if the 32-bit count in its present one could soon overflow.
func (x index[K, T]) restartIfFull(key K, count uint32) {
	if count > math.MaxInt32 {
		delete(x.places, key)
	}
}

// discard is the fold of a kind that adds to no counter.
func discard[T any](*totals, []T, *Process) {}

// waited returns how long an OpenCL command waited from since, which may be 0 for not known, until start.
// A total starts at 0, so its sum of waits is kept as a time before 0.
func waited(since, start int64) int64 {
	if since == 0 {
		return 0
	}
	return max(0, start-since)
}
