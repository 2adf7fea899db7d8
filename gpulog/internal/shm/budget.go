package shm

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"strconv"
	"sync"
	"time"
)

const (
	mebibyte      = 1 << 20
	defaultBudget = 512 * mebibyte

	// A request is granted whole if it takes at most one part in wholeShare of the room that is left. So on a tmpfs of
	// 64 MiB one process has rings of the default size, and eight still fit.
	wholeShare = 6

	// An exporter removes ended logs itself. A producer gives it this many pauses to do so.
	exporterPauses = 20
	exporterPause  = 10 * time.Millisecond
)

// Request asks for room in a folder, for a new log or for more of one.
type Request struct {
	Fixed    int64 // bytes
	Flexible int64 // more bytes, which are halved if room is short
	Halvings int   // at most so many times
	Share    int64 // until the request takes at most one part in Share of the room
	Spare    int64 // bytes of the budget that must be left over
	Optional bool  // the log goes on without it, so it waits for no exporter, and a refusal is no lost log
}

// Bytes returns the size of the request after some halvings.
func (r Request) Bytes(halvings int) int64 { return r.Fixed + r.Flexible>>halvings }

func (r Request) halvingsFor(room int64) int {
	if r.Halvings == 0 || r.Bytes(0) <= room/wholeShare {
		return 0
	}
	halvings := 1
	for halvings < r.Halvings && r.Bytes(halvings) > room/r.Share {
		halvings++
	}
	return halvings
}

// Admit finds room for a request within the budget, and calls allocate to take it before another producer can. With no
// exporter, it removes the oldest logs that nobody uses. Each log that is removed or refused is counted as lost.
//
// It is for one goroutine at a time. libgpulog does the same in C. Both pass testdata/budget.json.
func (d *Dir) Admit(r Request, allocate func(halvings int) error) error {
	b := d.budget()
	d.turn.begin(d.openTurn(b))
	defer d.turn.close()

	halvings, err := d.findRoom(r, b)
	if err == nil {
		err = allocate(halvings)
	}
	if err != nil && !r.Optional {
		d.countLost()
	}
	return err
}

// Publish gives a log its name. That takes a turn, since a survey that was under way would find it by neither name.
func (d *Dir) Publish(name string) error {
	d.turn.begin(d.openTurn(d.budget()))
	defer d.turn.close()
	d.turn.take()
	return d.Rename(name+TempSuffix, name)
}

// findRoom returns with the turn taken.
func (d *Dir) findRoom(r Request, b budget) (halvings int, err error) {
	d.turn.take()
	for pauses := 0; ; {
		s := d.survey(b)
		patient := pauses < exporterPauses
		mayRemove := patient && s.oldest != nil && r.Bytes(r.Halvings)+r.Spare <= s.limit
		mayWait := patient && !r.Optional && d.hasExporter()

		// Logs that are about to go do not make a new one smaller.
		expected := s.room()
		if mayRemove || mayWait {
			expected += s.ended
		}
		halvings = r.halvingsFor(min(expected, b.free))
		if r.Bytes(halvings)+r.Spare <= s.room() {
			return halvings, nil
		}

		if !mayRemove && !mayWait {
			return 0, fmt.Errorf("the folder is over its budget of %d MiB: raise GPULOG_BUDGET, or use a larger tmpfs",
				s.limit/mebibyte)
		}
		if mayRemove && s.oldest.remove() {
			continue
		}
		pauses++
		d.turn.end()
		time.Sleep(exporterPause)
		d.turn.take()
	}
}

// budget is the limits on a folder, in bytes.
type budget struct {
	own    int64 // for the folder alone
	shared int64 // for it and its neighbours together, or 0 if they are far from that
	free   int64 // on the file system
}

var warnOfBadBudget = sync.OnceFunc(func() {
	slog.Warn("GPULOG_BUDGET must be a whole number of MiB. Using the default.")
})

// budget by default leaves half of the file system to others, such as NCCL.
func (d *Dir) budget() budget {
	b := budget{own: defaultBudget, free: math.MaxInt64}
	size, free := d.fileSystemBytes()
	if size > 0 {
		b.free = free
	}

	if text := os.Getenv("GPULOG_BUDGET"); text != "" {
		if bytes, ok := parseBudget(text); ok {
			b.own = bytes
			return b
		}
		warnOfBadBudget()
	}
	if b.free < size/2+defaultBudget {
		b.shared = size / 2
	}
	return b
}

// openTurn opens what all who share the budget lock: a file in their folder, or the parent of their folders.
func (d *Dir) openTurn(b budget) *os.File {
	if b.shared > 0 {
		if parent, err := os.Open(d.parent()); err == nil {
			return parent
		}
	}
	file, _ := d.CreateShared(turnName, os.O_RDWR)
	return file
}

// parseBudget turns a number of MiB, in decimal digits alone, into bytes.
func parseBudget(text string) (int64, bool) {
	mebibytes, err := strconv.ParseUint(text, 10, 64)
	if err != nil || mebibytes > math.MaxInt64/mebibyte {
		return 0, false
	}
	return int64(mebibytes) * mebibyte, true
}
