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
	Graphs                // the samples and lists of their nodes
	Names                 // of kernels, regions and sites
	Connections
	Processes
	Series
	Uses // their number
)

// rule says, in percentages of the pool, when a use gets no more.
type rule struct {
	name  string
	own   int64 // when it holds this much itself, so that it starves no other use
	all   int64 // or when all uses together hold this much, so that detail leaves room for totals
	least int64 // but it may always hold this much, so that no output stops altogether
}

var rules = [Uses]rule{
	Attributes:  {name: "attributes", own: 15, all: 60, least: 1},
	Lineage:     {name: "lineage", own: 25, all: 65, least: 2},
	Probes:      {name: "probes", own: 65, all: 70, least: 2},
	Queues:      {name: "queues", own: 30, all: 75, least: 2},
	Intervals:   {name: "intervals", own: 10, all: 75, least: 2},
	Recording:   {name: "recording", own: 20, all: 80, least: 2},
	Graphs:      {name: "graphs", own: 20, all: 80, least: 2},
	Names:       {name: "names", own: 40, all: 85, least: 2},
	Connections: {name: "connections", own: 10, all: 90, least: 2},
	Processes:   {name: "processes", own: 30, all: 100, least: 2},
	Series:      {name: "series", own: 40, all: 100, least: 5},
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

// Pool returns what [SetPool] was given.
func Pool() int64 { return pool.Load() }

// Held returns the bytes that the accounts of a use hold.
func Held(u Use) int64 { return held[u].Load() }

// Shed counts n things that were left out for want of memory.
func Shed(u Use, n int) { shed[u].Add(int64(n)) }

// ShedSoFar returns the sum of what [Shed] was given.
func ShedSoFar(u Use) int64 { return shed[u].Load() }

// unlimited is the room when there is no pool. It is small enough to calculate with.
const unlimited = math.MaxInt / 2

// Room returns how many more bytes a use may take, which is negative if it has too many. Goroutines that ask at once
// may each get the same room, which the margin between the pool and the program's limit covers.
func Room(u Use) int {
	size := pool.Load()
	if size == 0 {
		return unlimited
	}

	percent := size / 100
	r := &rules[u]
	own := held[u].Load()
	besideOthers := max(percent*r.all-total.Load(), percent*r.least-own)
	return int(min(percent*r.own-own, besideOthers))
}

// TextBytes returns about what a string's own copy takes, as the allocator rounds sizes up.
func TextBytes(s string) int { return len(s) + len(s)/16 + 8 }

// Account is the bytes that one owner holds. It is for one goroutine at a time, and ends with Close.
type Account struct {
	Use   Use
	bytes int64
}

// Take adds bytes to the account, and reports whether there was room. If not, it changes nothing.
func (a *Account) Take(bytes int) bool {
	if bytes > max(0, Room(a.Use)) {
		return false
	}
	a.Force(bytes)
	return true
}

// Share returns the most bytes that an account should hold if it would grow to fill any room: two thirds of what the
// use's other accounts have left. So there is always room for one more owner, and owners that give back what is past
// their shares come to hold the same.
func (a *Account) Share() int {
	return max(0, Room(a.Use)+a.Bytes()) / 3 * 2
}

// TakeShare is Take within the account's [Account.Share].
func (a *Account) TakeShare(bytes int) bool {
	if a.Bytes()+bytes > a.Share() {
		return false
	}
	a.Force(bytes)
	return true
}

// Refit returns the new number of places for a list that is full, and counts the change: twice as many if its share
// has room, half as many if the account is past its share, and always from least to most.
func (a *Account) Refit(places, bytesEach, least, most int) int {
	fitted := places
	switch room := a.Share() - a.Bytes(); {
	case room >= places*bytesEach:
		fitted *= 2
	case room < 0:
		fitted /= 2
	}

	fitted = min(max(fitted, least), most)
	a.Force((fitted - places) * bytesEach)
	return fitted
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
