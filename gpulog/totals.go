package gpulog

import (
	"math"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/internal/bucket"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// totals is what a recording keeps in place of records: a few that give the same counters and histograms as all that
// were folded into them. Each kind's rules say how.
type totals struct {
	Batch
	indexes map[any]any // from a pointer to one of Batch's slices, to the places of its index
	room    *room
	bytes   int // that it has taken of room

	// from is the process whose batch is being folded. It is nil in a process's own totals until they have had one.
	from *member
}

// add folds a batch of t.from.
func (t *totals) add(b *Batch) {
	for _, k := range kinds {
		k.foldBatch(t, b)
	}
}

// pooled returns the totals that t's process shares with others.
func (t *totals) pooled() *totals {
	shared := &t.from.join().totals
	shared.from = t.from
	return shared
}

func (t *totals) take(bytes int) {
	t.bytes += bytes
	t.room.take(bytes)
}

// clear drops the totals and returns their room.
func (t *totals) clear() {
	t.room.take(-t.bytes)
	*t = totals{room: t.room}
}

// room bounds the memory of all of a recording's totals, and with it their size in the file.
// As it runs out, new sums do without buckets, and then without names. What they count stays right.
type room struct {
	limit   int
	account quota.Account
	left    roomLeft
	shed    int // records that lost detail, and that quota has not been told of
}

type roomLeft uint8

const (
	forNothing roomLeft = iota
	forNames
	forBuckets
)

func (r *room) take(bytes int) {
	r.account.Force(bytes)
	r.update()
}

// update works out what there is room for. Buckets leave a quarter to names.
func (r *room) update() {
	const someNames = 64 << 10
	switch {
	case r.has(someNames + r.account.Bytes()/3):
		r.left = forBuckets
	case r.has(someNames):
		r.left = forNames
	default:
		r.left = forNothing
	}
	quota.Shed(quota.Recording, r.shed)
	r.shed = 0
}

func (r *room) has(bytes int) bool {
	if r.account.Bytes()+bytes > r.limit || !r.account.Take(bytes) {
		return false
	}
	r.account.Give(bytes)
	return true
}

// entryBytes is roughly what an entry of a map takes.
const entryBytes = 48

// bytesOfSum returns the memory of one sum, in a slice that may be half empty.
func bytesOfSum[T any]() int {
	var sum T
	return 2*int(unsafe.Sizeof(sum)) + entryBytes
}

// bucketOf returns a number that two finite values share only if they lie in one bucket of a histogram.
func bucketOf(value float64) int32 {
	const signShift = 63
	sign := int32(math.Float64bits(value) >> signShift)
	return int32(bucket.Index(math.Abs(value)))<<1 | sign
}

func meanSeconds(nanoseconds int64, count uint32) float64 {
	return float64(nanoseconds) / float64(max(1, count)) / 1e9
}

// index finds the records of one kind in totals by a key.
type index[K comparable, T any] struct {
	owner  *totals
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
	return index[K, T]{owner: t, list: list, places: t.indexes[list].(map[K]int)}
}

// find returns the record that key stands for, or nil. The pointer is valid until the next call of at.
func (x index[K, T]) find(key K) *T {
	if place, ok := x.places[key]; ok {
		return &(*x.list)[place]
	}
	return nil
}

// at returns the record that key stands for, which starts as initial. The pointer is valid until the next call.
func (x index[K, T]) at(key K, initial T) *T {
	place, ok := x.places[key]
	if !ok {
		place = len(*x.list)
		x.places[key] = place
		*x.list = append(*x.list, initial)
		x.owner.take(bytesOfSum[T]())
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
