package budget

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// slowDestination takes a second for each batch.
type slowDestination struct {
	ledger  Ledger
	batches [][]int
}

func (d *slowDestination) send(ctx context.Context, batch []int) (int, error) {
	select {
	case <-time.After(time.Second):
		d.batches = append(d.batches, batch)
		return 0, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// itself makes an item its own size.
func itself(item int) int { return item }

// busyQueue returns a queue with room for three items, which is in the middle of sending item 0.
func (d *slowDestination) busyQueue(wait bool) *Queue[int] {
	q := NewQueue(QueueOptions[int]{
		Signal: Logs, Ledger: &d.ledger, Size: 3, Batch: 2, Wait: wait, Bytes: itself, Send: d.send,
	})
	q.Put(0)
	synctest.Wait()
	return q
}

func TestAFullQueueDropsWholeGroups(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d slowDestination
		q := d.busyQueue(false)
		q.Put(1, 2)
		q.Put(3, 4)
		q.Put(5)
		testkit.Check(t, q.Close(t.Context()))
		q.Put(6)

		testkit.Equal(t, "batches", d.batches, [][]int{{0}, {1, 2}, {5}})
		testkit.Equal(t, "sent", d.ledger.Count(Logs, sent), 4)
		testkit.Equal(t, "dropped", d.ledger.Count(Logs, QueueFull), 3)
	})
}

func TestUrgentItemsGoFirstAndHaveTheirOwnRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const large = maxUrgentBytes - 10
		var d slowDestination
		q := d.busyQueue(false)
		q.Put(1, 2, 3)
		q.PutUrgent(4)
		q.PutUrgent(large)
		q.PutUrgent(7)
		time.Sleep(2500 * time.Millisecond)
		q.PutUrgent(8)
		testkit.Check(t, q.Close(t.Context()))

		testkit.Equal(t, "batches", d.batches, [][]int{{0}, {4}, {large}, {8, 1}, {2, 3}})
		testkit.Equal(t, "dropped", d.ledger.Count(Logs, QueueFull), 1)
	})
}

func TestAWaitingQueueDropsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d slowDestination
		q := d.busyQueue(true)
		q.Put(1, 2)
		q.Put(3, 4, 5, 6) // more than it has room for, ever
		testkit.Check(t, q.Close(t.Context()))

		testkit.Equal(t, "batches", d.batches, [][]int{{0}, {1, 2}, {3, 4}, {5, 6}})
		testkit.Equal(t, "sent", d.ledger.Count(Logs, sent), 7)
	})
}

func TestABatchIsBoundedByBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d slowDestination
		q := d.busyQueue(false)
		q.Put(MaxBatchBytes, 1, 2*MaxBatchBytes)
		testkit.Check(t, q.Close(t.Context()))
		testkit.Equal(t, "batches", d.batches, [][]int{{0}, {MaxBatchBytes}, {1}, {2 * MaxBatchBytes}})
	})
}

func TestAQueueWithNoMemoryShedsOrWaits(t *testing.T) {
	for wait, shed := range map[bool]int{false: 1, true: 0} {
		watch := testkit.WatchMemory(t, 10_000)
		synctest.Test(t, func(t *testing.T) {
			var d slowDestination
			q := d.busyQueue(wait)
			q.Put(1500)
			q.Put(1500)
			testkit.Check(t, q.Close(t.Context()))

			testkit.Equal(t, "sent", d.ledger.Count(Logs, sent), 3-shed)
			testkit.Equal(t, "dropped", d.ledger.Count(Logs, QueueFull), shed)
			testkit.Equal(t, "shed", watch.Shed(quota.Queues), int64(shed))
			testkit.Equal(t, "held at the end", watch.Held(), 0)
		})
	}
}

func TestClosingGivesUpAndCountsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d slowDestination
		q := d.busyQueue(false)
		q.Put(1, 2, 3)

		ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		testkit.Equal(t, "it timed out", errors.Is(q.Close(ctx), context.DeadlineExceeded), true)

		synctest.Wait()
		testkit.Equal(t, "sent", d.ledger.Count(Logs, sent), 1)
		testkit.Equal(t, "failed", d.ledger.Count(Logs, Failed), 3)
	})
}

func TestEachItemIsCountedOnce(t *testing.T) {
	type counts struct{ Sent, Rejected, Failed int }
	for name, c := range map[string]struct {
		rejected int
		err      error
		want     counts
	}{
		"all taken":               {want: counts{Sent: 3}},
		"one rejected":            {rejected: 1, want: counts{Sent: 2, Rejected: 1}},
		"more rejected than sent": {rejected: 9, want: counts{Rejected: 3}},
		"an error":                {rejected: 1, err: errors.New("down"), want: counts{Failed: 3}},
	} {
		var ledger Ledger
		send := func(context.Context, []int) (int, error) { return c.rejected, c.err }
		q := NewQueue(QueueOptions[int]{Signal: Spans, Ledger: &ledger, Size: 3, Batch: 3, Bytes: itself, Send: send})
		q.Put(1, 2, 3)
		testkit.Check(t, q.Close(t.Context()))

		got := counts{
			Sent:     ledger.Count(Spans, sent),
			Rejected: ledger.Count(Spans, Rejected),
			Failed:   ledger.Count(Spans, Failed),
		}
		testkit.Equal(t, name, got, c.want)
	}
}
