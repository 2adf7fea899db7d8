package budget

import (
	"context"
	"slices"
	"sync"
)

// Queue hands items to a destination from a goroutine of its own, so that a slow destination
// costs output and never stalls the drain.
type Queue[T any] struct {
	QueueOptions[T]
	mu     sync.Mutex
	change *sync.Cond
	items  []T
	closed bool
	cancel context.CancelFunc
	done   chan struct{}
}

// QueueOptions configure a [Queue].
type QueueOptions[T any] struct {
	Signal      Signal
	Ledger      *Ledger
	Size, Batch int  // the most items that wait, and that go in one call
	Wait        bool // for room, instead of dropping; for input that can be read at any pace
	// Send delivers items, and returns how many the destination rejected, or an error if it took none.
	Send func(context.Context, []T) (rejected int, err error)
}

// NewQueue starts a queue.
func NewQueue[T any](o QueueOptions[T]) *Queue[T] {
	ctx, cancel := context.WithCancel(context.Background())
	q := &Queue[T]{QueueOptions: o, cancel: cancel, done: make(chan struct{})}
	q.change = sync.NewCond(&q.mu)
	go q.run(ctx)
	return q
}

// Put copies items into the queue: all of them or none, since they may refer to one another.
func (q *Queue[T]) Put(items ...T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	full := func() bool { return len(q.items) > 0 && len(q.items)+len(items) > q.Size }
	for q.Wait && full() && !q.closed {
		q.change.Wait()
	}
	if full() || q.closed {
		q.Ledger.Skip(q.Signal, QueueFull, len(items))
		return
	}
	q.items = append(q.items, items...)
	q.change.Broadcast()
}

func (q *Queue[T]) take() []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 && !q.closed {
		q.change.Wait()
	}
	n := min(len(q.items), q.Batch)
	batch := slices.Clone(q.items[:n])
	clear(q.items[:n])
	q.items = q.items[n:]
	q.change.Broadcast()
	return batch
}

func (q *Queue[T]) run(ctx context.Context) {
	defer close(q.done)
	for batch := q.take(); len(batch) > 0; batch = q.take() {
		rejected, err := 0, ctx.Err()
		if err == nil {
			rejected, err = q.Send(ctx, batch)
		}
		if err != nil {
			q.Ledger.Skip(q.Signal, Failed, len(batch))
			continue
		}
		rejected = min(rejected, len(batch))
		q.Ledger.Skip(q.Signal, Rejected, rejected)
		q.Ledger.Sent(q.Signal, len(batch)-rejected)
	}
}

// Close delivers what is left, until ctx ends.
func (q *Queue[T]) Close(ctx context.Context) error {
	q.mu.Lock()
	q.closed = true
	q.change.Broadcast()
	q.mu.Unlock()
	defer q.cancel()
	select {
	case <-q.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
