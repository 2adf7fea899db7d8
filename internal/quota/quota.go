// Package quota is the one budget for the memory that the program holds on to.
//
// Whatever grows with the input has an [Account] for its [Use]. Where an account gets no more, its owner does without
// and calls [Shed]. The budget is the whole program's, as memory is. It has no limit until [SetPool] is called.
package quota

import (
	"math"
	"sync/atomic"
)

// Use is what memory is held for.
type Use uint8

// The uses, from those that are shed first to those that are shed last.
const (
	Attributes Use = iota // of regions
	Lineage               // regions, launches and lines that later records may refer to
	Probes                // their events, and the analyses of those
	Queues                // spans and lines on their way out
	Intervals             // of busy time
	Recording             // what its destination has not taken yet, and its sums
	Names                 // of kernels, regions and sites
	Connections
	Processes
	Series
	Uses // their number
)

// rules has, for each use, the percentages of the pool at which it gets no more: when it holds own itself, or when
// all uses together hold all. So no use starves the others, and detail always leaves room for totals.
var rules = [Uses]struct {
	name     string
	own, all int64
}{
	Attributes:  {name: "attributes", own: 15, all: 50},
	Lineage:     {name: "lineage", own: 20, all: 50},
	Probes:      {name: "probes", own: 50, all: 60},
	Queues:      {name: "queues", own: 20, all: 65},
	Intervals:   {name: "intervals", own: 10, all: 65},
	Recording:   {name: "recording", own: 20, all: 75},
	Names:       {name: "names", own: 30, all: 80},
	Connections: {name: "connections", own: 10, all: 90},
	Processes:   {name: "processes", own: 30, all: 100},
	Series:      {name: "series", own: 30, all: 100},
}

func (u Use) String() string { return rules[u].name }

var (
	pool  atomic.Int64 // 0 for no limit
	total atomic.Int64
	held  [Uses]atomic.Int64
	shed  [Uses]atomic.Int64
)

// SetPool sets the bytes that all accounts may hold together. 0 means no limit.
func SetPool(bytes int64) { pool.Store(bytes) }

// Held returns the bytes that the accounts of a use hold.
func Held(u Use) int64 { return held[u].Load() }

// Shed counts n things that were left out for want of memory.
func Shed(u Use, n int) { shed[u].Add(int64(n)) }

// ShedSoFar returns the sum of what [Shed] was given.
func ShedSoFar(u Use) int64 { return shed[u].Load() }

// room returns how many more bytes a use may take. Goroutines that ask at once may each get the same room, which the
// margin between the pool and the program's limit covers.
func room(u Use) int64 {
	size := pool.Load()
	if size == 0 {
		return math.MaxInt64
	}
	return min(size*rules[u].own/100-held[u].Load(), size*rules[u].all/100-total.Load())
}

// Account is the bytes that one owner holds. It is for one goroutine at a time, and ends with Close.
type Account struct {
	Use   Use
	bytes int64
}

// Take adds bytes to the account, and reports whether there was room. If not, it changes nothing.
func (a *Account) Take(bytes int) bool {
	if int64(bytes) > max(0, room(a.Use)) {
		return false
	}
	a.Force(bytes)
	return true
}

// Force is Take for what cannot be done without. It leaves less for others.
func (a *Account) Force(bytes int) {
	a.bytes += int64(bytes)
	held[a.Use].Add(int64(bytes))
	total.Add(int64(bytes))
}

// Give returns bytes to the pool.
func (a *Account) Give(bytes int) { a.Force(-bytes) }

// Bytes returns what the account holds.
func (a *Account) Bytes() int { return int(a.bytes) }

// Close returns all that the account holds. It may be used again.
func (a *Account) Close() { a.Give(a.Bytes()) }
