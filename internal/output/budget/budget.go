// Package budget limits spans and log lines a second, keeps what matters first, and counts the rest.
//
// A [Bucket] decides what fits, a [Queue] takes it to its destination, and a [Ledger] counts what
// became of each item.
package budget

import "time"

// Priority says how much an item matters.
type Priority int

// The priorities. Each leaves part of the budget to those above it.
const (
	Ordinary  Priority = iota
	Preferred          // in a trace that the caller sampled, or a repeat of an error
	Notable            // unusually slow, or rare
	Urgent             // an error
)

// reserve is the share of a full bucket that a priority must leave in it.
var reserve = [...]float64{Ordinary: 0.5, Preferred: 0.2, Notable: 0.1, Urgent: 0}

// burstSeconds is how many seconds of its rate a full bucket holds.
const burstSeconds = 4

// Bucket is a token bucket that runs on the clock of the batches. It is for one goroutine.
type Bucket struct {
	perSecond float64
	capacity  float64
	tokens    float64 // below 0 after a Charge that it could not afford
	filledAt  int64   // Unix nanoseconds
}

// New returns a full bucket. A negative rate means no limit.
func New(perSecond float64) *Bucket {
	capacity := burstSeconds * perSecond
	return &Bucket{perSecond: perSecond, capacity: capacity, tokens: capacity}
}

// Fill adds the tokens that have been earned by now, in Unix nanoseconds.
// The batches of a saved log have a time of 0, and earn nothing.
func (b *Bucket) Fill(now int64) {
	if now == 0 {
		return
	}
	elapsed := time.Duration(max(0, now-b.filledAt))
	b.tokens = min(b.capacity, b.tokens+b.perSecond*elapsed.Seconds())
	b.filledAt = now
}

// Has reports whether Take would succeed.
func (b *Bucket) Has(p Priority) bool {
	unlimited := b.perSecond < 0
	return unlimited || b.tokens-1 >= b.capacity*reserve[p]
}

// Take spends a token if an item of this priority may have one.
func (b *Bucket) Take(p Priority) bool {
	if !b.Has(p) {
		return false
	}
	b.tokens--
	return true
}

// Charge spends a token even if there is none, on an item that must be sent, such as a kept span's parent.
func (b *Bucket) Charge() {
	b.tokens--
}
