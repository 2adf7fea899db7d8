package gpulog

import (
	"reflect"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// rules say how one kind of record is treated. All but fold are optional.
//
// Unless it has decode and encode, T is laid out as it is in a frame: numbers and arrays of them, with all padding
// spelled out as _ fields, in a whole number of 64-bit words. Later releases may add fields only at its end.
//
// Three struct tags describe T's fields to [Batch.Records] and [Batch.Shift]:
//
//	gpulog:"time"   an int64 of Unix nanoseconds, or 0; the first is the record's own time
//	gpulog:"name"   a uint32 for [Process.Name]
//	gpulog:"stack"  a uint32 for [Process.Stack]
type rules[T any] struct {
	// valid reports whether a record from a file makes sense. Readers drop one that does not, and count it as Damaged,
	// so sinks can rely on all that it checks.
	valid func(record *T, p *Process) bool
	// allValid spares a frequent kind the indirect call to valid for each record of a frame.
	allValid func(records []T, p *Process) bool

	// fold adds records to the totals that a recording keeps once it has reached its cap.
	// They must give the same counters as the records would. A kind that adds to no counter has discard.
	fold func(t *totals, records []T, p *Process)
	// pooled marks a kind whose totals are those of a pool, and not of one process. Its fold must translate the ids of
	// names, devices and sites with t.from.
	pooled bool

	// onlyInRecordings marks a kind that the exporter makes itself. It has no C struct, and in a workload's log file it
	// counts as UnknownKind.
	onlyInRecordings bool

	// decode adds a frame's records to the arena, and reports whether the frame was well formed.
	decode func(a *arena, frame []uint64, p *Process) bool
	// encode emits records as frames.
	encode func(e *encoder, number frames.Kind, records []T)
	// migrate returns the body of an array in the present layout, if an earlier one had its fields in other places.
	migrate func(body []uint64) []uint64
	// body describes the frame in docs/format.md, if it is not an array of T.
	body string

	// detach cuts a copy's ties to the batch that it came from. It runs before the copy is appended to another.
	detach func(record *T, to *Batch)
}

// kind is a row of the table, with the type of its records hidden.
// Its methods are called for a frame or a batch, and never for each record.
type kind interface {
	info() kindInfo
	count(b *Batch) int
	reset(b *Batch)
	appendTo(to, from *Batch)
	reflected(b *Batch) reflect.Value // the slice of records
	decodeFrame(a *arena, frame []uint64, p *Process) bool
	encodeBatch(e *encoder, b *Batch)
	foldBatch(t *totals, b *Batch)
}

type kindInfo struct {
	number           frames.Kind
	name             string
	body             string
	onlyInRecordings bool
}

// kindOf implements kind.
type kindOf[T any] struct {
	rules[T]
	number frames.Kind
	name   string
	list   func(*Batch) *[]T
}

// row makes a row of the table. list returns the kind's field of a batch.
func row[T any](number frames.Kind, name string, r rules[T], list func(*Batch) *[]T) kind {
	if r.fold == nil {
		panic("gpulog: the kind " + name + " needs a fold, or its records would vanish at a recording's cap")
	}
	return &kindOf[T]{rules: r, number: number, name: name, list: list}
}

func (k *kindOf[T]) info() kindInfo {
	return kindInfo{number: k.number, name: k.name, body: k.body, onlyInRecordings: k.onlyInRecordings}
}

func (k *kindOf[T]) count(b *Batch) int { return len(*k.list(b)) }

func (k *kindOf[T]) reflected(b *Batch) reflect.Value { return reflect.ValueOf(*k.list(b)) }

func (k *kindOf[T]) reset(b *Batch) {
	list := k.list(b)
	*list = (*list)[:0]
}

func (k *kindOf[T]) appendTo(to, from *Batch) {
	list := k.list(to)
	first := len(*list)
	*list = append(*list, *k.list(from)...)
	if k.detach == nil {
		return
	}
	for i := first; i < len(*list); i++ {
		k.detach(&(*list)[i], to)
	}
}

func (k *kindOf[T]) decodeFrame(a *arena, frame []uint64, p *Process) bool {
	if k.decode != nil {
		return k.decode(a, frame, p)
	}

	list := k.list(&a.Batch)
	first := len(*list)
	body := frames.Body(frame)
	if k.migrate != nil {
		body = k.migrate(body)
	}
	records, ok := frames.ReadArray(*list, body)
	*list = records

	knownValid := k.valid == nil || k.allValid != nil && k.allValid(records[first:], p)
	if !knownValid {
		k.dropInvalid(a, first, p)
	}
	return ok
}

// dropInvalid takes the records that make no sense out of the arena, from index first on, and counts them as lost.
func (k *kindOf[T]) dropInvalid(a *arena, first int, p *Process) {
	list := k.list(&a.Batch)
	records := *list
	kept := records[:first]
	for i := first; i < len(records); i++ {
		if k.valid(&records[i], p) {
			kept = append(kept, records[i])
		}
	}

	*list = kept
	a.lose(Loss{Records: uint64(len(records) - len(kept)), Reason: Damaged})
}

func (k *kindOf[T]) encodeBatch(e *encoder, b *Batch) {
	records := *k.list(b)
	if len(records) == 0 || k.number == noFrame {
		return
	}
	if k.encode != nil {
		k.encode(e, k.number, records)
		return
	}
	encodeArray(e, k.number, records)
}

func (k *kindOf[T]) foldBatch(t *totals, b *Batch) {
	records := *k.list(b)
	if len(records) == 0 {
		return
	}
	if k.pooled {
		t = t.pooled()
	}
	k.fold(t, records, b.Process)
}

// kindsByFrame finds a kind by its frame number. It is nil for a number that is unknown.
type kindsByFrame [1 << 8]kind

// The kinds that each sort of file may hold.
var (
	kindsInRecordings = indexKinds(kinds, inRecordings)
	kindsInLogFiles   = indexKinds(kinds, inLogFiles)
)

func inRecordings(k kindInfo) bool { return k.number != noFrame }
func inLogFiles(k kindInfo) bool   { return inRecordings(k) && !k.onlyInRecordings }

func indexKinds(table []kind, allowed func(kindInfo) bool) *kindsByFrame {
	var byFrame kindsByFrame
	for _, k := range table {
		if info := k.info(); allowed(info) {
			byFrame[info.number] = k
		}
	}
	return &byFrame
}

// codeName returns the name of a value of an enumeration, given all names in order.
func codeName[T ~uint8](code T, names ...string) string {
	if int(code) < len(names) {
		return names[code]
	}
	return "unknown"
}
