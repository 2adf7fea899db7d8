package budget

import (
	"context"
	"slices"
	"sync"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// MaxBatchBytes is the most bytes of items in one call of Send, unless one item alone has more.
const MaxBatchBytes = 1 << 20

// maxUrgentBytes bounds the urgent items that wait in a queue. It holds those of some hundreds of processes.
const maxUrgentBytes = 2 << 20

// QueueOptions configure a [Queue].
type QueueOptions[T any] struct {
	Signal Signal
	Ledger *Ledger
	Size   int  // the most items that wait
	Batch  int  // the most items in one call of Send
	Wait   bool // Put waits for room instead of dropping; for input that can be read at any pace

	// Bytes returns the memory that an item holds, which is no less than its size when it is sent.
	Bytes func(T) int
	// Send delivers items, and returns how many the destination rejected, or an error if it took none.
	Send func(context.Context, []T) (rejected int, err error)
}

// Queue hands items to a destination from a goroutine of its own, so that a slow destination
// costs output and never holds up the reading of records.
type Queue[T any] struct {
	QueueOptions[T]
	cancelSend context.CancelFunc
	done       chan struct{} // closed when the goroutine has ended

	mu      sync.Mutex
	changed *sync.Cond    // is broadcast when a field below changes
	items   []sized[T]    // the urgent ones come first
	account quota.Account // for those items, and for the ones being sent
	closed  bool

	urgent, urgentBytes int // of the items
}

type sized[T any] struct {
	item  T
	bytes int
}

// NewQueue starts a queue, which must be closed.
func NewQueue[T any](o QueueOptions[T]) *Queue[T] {
	ctx, cancel := context.WithCancel(context.Background())
	q := &Queue[T]{QueueOptions: o, cancelSend: cancel, done: make(chan struct{})}
	q.account.Use = quota.Queues
	q.changed = sync.NewCond(&q.mu)
	go q.run(ctx)
	return q
}

// Put copies items into the queue: all of them or none, since they may refer to one another.
func (q *Queue[T]) Put(items ...T) {
	added := make([]sized[T], len(items))
	bytes := 0
	for i, item := range items {
		added[i] = sized[T]{item: item, bytes: q.Bytes(item)}
		bytes += added[i].bytes
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	for q.Wait && !q.closed && !(q.hasPlaces(len(items)) && q.hasMemory(bytes)) {
		q.changed.Wait()
	}

	switch {
	case q.closed || !q.hasPlaces(len(items)):
		q.Ledger.Skip(q.Signal, QueueFull, len(items))
	case !q.Wait && !q.hasMemory(bytes):
		q.Ledger.Shed(q.Signal, len(items))
	default:
		q.items = append(q.items, added...)
		q.account.Force(bytes)
		q.changed.Broadcast()
	}
}

// PutUrgent copies an item into the queue ahead of the others, and into room that they cannot take.
func (q *Queue[T]) PutUrgent(item T) {
	if q.Wait { // nothing is dropped, so the order may as well stay
		q.Put(item)
		return
	}
	added := sized[T]{item: item, bytes: q.Bytes(item)}

	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed || q.urgentBytes+added.bytes > maxUrgentBytes {
		q.Ledger.Skip(q.Signal, QueueFull, 1)
		return
	}
	q.items = slices.Insert(q.items, q.urgent, added)
	q.urgent++
	q.urgentBytes += added.bytes
	q.account.Force(added.bytes)
	q.changed.Broadcast()
}

// hasPlaces needs q.mu. An empty queue takes any number, or a group larger than Size could never go.
func (q *Queue[T]) hasPlaces(n int) bool {
	return len(q.items) == 0 || len(q.items)+n <= q.Size
}

// hasMemory needs q.mu. Likewise, an empty queue takes any size.
func (q *Queue[T]) hasMemory(bytes int) bool {
	return len(q.items) == 0 || q.account.Bytes()+bytes <= q.account.Share()
}

func (q *Queue[T]) run(ctx context.Context) {
	defer close(q.done)
	for {
		batch, bytes := q.nextBatch()
		if len(batch) == 0 {
			return
		}
		q.deliver(ctx, batch)
		q.release(bytes)
	}
}

// nextBatch waits for items. It returns none once the queue is closed and empty.
func (q *Queue[T]) nextBatch() (batch []T, bytes int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 && !q.closed {
		q.changed.Wait()
	}

	first := q.items[:min(len(q.items), q.Batch)]
	batch = make([]T, 0, len(first))
	for _, next := range first {
		if len(batch) > 0 && bytes+next.bytes > MaxBatchBytes {
			break
		}
		batch = append(batch, next.item)
		bytes += next.bytes
		if q.urgent > 0 {
			q.urgent--
			q.urgentBytes -= next.bytes
		}
	}

	clear(q.items[:len(batch)]) // so that the garbage collector can free what they point to
	q.items = q.items[len(batch):]
	q.changed.Broadcast()
	return batch, bytes
}

func (q *Queue[T]) release(bytes int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.account.Give(bytes)
	q.changed.Broadcast()
}

// deliver sends a batch, unless Close has given up, and counts what became of it.
func (q *Queue[T]) deliver(ctx context.Context, batch []T) {
	if ctx.Err() != nil {
		q.Ledger.Skip(q.Signal, Failed, len(batch))
		return
	}

	rejected, err := q.Send(ctx, batch)
	if err != nil {
		q.Ledger.Skip(q.Signal, Failed, len(batch))
		return
	}
	rejected = min(rejected, len(batch)) // the figure is the destination's
	q.Ledger.Skip(q.Signal, Rejected, rejected)
	q.Ledger.Sent(q.Signal, len(batch)-rejected)
}

// Close delivers what is left, until ctx ends.
func (q *Queue[T]) Close(ctx context.Context) error {
	q.mu.Lock()
	q.closed = true
	q.changed.Broadcast()
	q.mu.Unlock()

	defer q.cancelSend()
	select {
	case <-q.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
