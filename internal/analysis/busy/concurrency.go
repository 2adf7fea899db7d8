package busy

import (
	"math"
	"time"
)

const (
	// maxStreams is how many streams' work is told apart. More are taken for so many, unless more ran at once.
	maxStreams = 32

	// decayTime is the work after which older work weighs about a third as much. Samples of short kernels meet only a
	// few times a second, so less would be noisy. More would be slow to follow a change.
	decayTime = float64(4 * time.Second)
)

// concurrency says how many streams were busy at once, on average over recent work. Its times are in nanoseconds.
type concurrency struct {
	work    float64
	beside  float64 // each piece of work times the number of other streams that were busy
	added   float64 // work since the last decay
	streams [maxStreams]streamWork
}

type streamWork struct {
	id   streamID
	work float64
}

func (c *concurrency) add(stream streamID, work, othersBusy float64) {
	c.work += work
	c.beside += work * othersBusy
	c.added += work
	c.entryOf(stream).work += work
}

// entryOf returns a stream's entry. A new stream takes the place of the one with the least work.
func (c *concurrency) entryOf(stream streamID) *streamWork {
	least := &c.streams[0]
	for i := range c.streams {
		entry := &c.streams[i]
		if entry.id == stream {
			return entry
		}
		if entry.work < least.work {
			least = entry
		}
	}
	*least = streamWork{id: stream}
	return least
}

// decay ages the sums by the work that has been added since the last call.
func (c *concurrency) decay() {
	left := decayTime / (decayTime + c.added)
	c.work *= left
	c.beside *= left
	c.added = 0
	for i := range c.streams {
		c.streams[i].work *= left
	}
}

// busyShare returns the busy time as a share of the work, above 0 and up to 1.
//
// It supposes that while one stream is busy, each of the others is busy by the same chance. That is exact for two
// streams, and for equal streams that are independent, in lockstep, or take turns.
func (c *concurrency) busyShare() float64 {
	const negligible = 1e-6
	if c.beside <= negligible*c.work {
		return 1
	}

	othersBusy := c.beside / c.work
	streams, busiest := c.streamShares()
	streams = max(streams, 1+othersBusy)
	chance := min(1, othersBusy/(streams-1))
	anyBusy := 1 - math.Pow(1-chance, streams)
	share := anyBusy / (streams * chance)
	return min(max(share, busiest), 1) // no stream overlaps itself
}

// streamShares returns how many equal streams the work amounts to, from 2 up, and the busiest one's share of it.
// So a stream that is seldom used hardly counts.
func (c *concurrency) streamShares() (streams, busiest float64) {
	var squares float64
	for _, entry := range c.streams {
		share := entry.work / c.work
		squares += share * share
		busiest = max(busiest, share)
	}
	return min(max(2, 1/squares), maxStreams), busiest
}
