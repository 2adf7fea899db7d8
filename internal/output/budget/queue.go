package budget

import (
	"context"
	"slices"
	"sync"
)

// QueueOptions configure a [Queue].
type QueueOptions[T any] struct {
	Signal Signal
	Ledger *Ledger
	Size   int  // the most items that wait
	Batch  int  // the most items in one call of Send
	Wait   bool // Put waits for room instead of dropping; for input that can be read at any pace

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
	changed *sync.Cond // is broadcast when either field below changes
	items   []T
	closed  bool
}

// NewQueue starts a queue, which must be closed.
func NewQueue[T any](o QueueOptions[T]) *Queue[T] {
	ctx, cancel := context.WithCancel(context.Background())
	q := &Queue[T]{QueueOptions: o, cancelSend: cancel, done: make(chan struct{})}
	q.changed = sync.NewCond(&q.mu)
	go q.run(ctx)
	return q
}

// Put copies items into the queue: all of them or none, since they may refer to one another.
func (q *Queue[T]) Put(items ...T) {
	q.mu.Lock()
	defer q.mu.Unlock()

	for q.Wait && !q.closed && !q.hasRoom(len(items)) {
		q.changed.Wait()
	}
	if q.closed || !q.hasRoom(len(items)) {
		q.Ledger.Skip(q.Signal, QueueFull, len(items))
		return
	}
	q.items = append(q.items, items...)
	q.changed.Broadcast()
}

// hasRoom needs q.mu. An empty queue takes any number, or a group larger than Size could never go.
func (q *Queue[T]) hasRoom(n int) bool {
	return len(q.items) == 0 || len(q.items)+n <= q.Size
}

func (q *Queue[T]) run(ctx context.Context) {
	defer close(q.done)
	for {
		batch := q.nextBatch()
		if len(batch) == 0 {
			return
		}
		q.deliver(ctx, batch)
	}
}

// nextBatch waits for items. It returns none once the queue is closed and empty.
func (q *Queue[T]) nextBatch() []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 && !q.closed {
		q.changed.Wait()
	}

	n := min(len(q.items), q.Batch)
	batch := slices.Clone(q.items[:n])
	clear(q.items[:n]) // so that the garbage collector can free what they point to
	q.items = q.items[n:]
	q.changed.Broadcast()
	return batch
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
