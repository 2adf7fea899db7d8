package tracegen

import (
	"fmt"
	"math/bits"
	"unsafe"
)

// checker finds misaligned accesses, and those outside all of the ranges that their thread block
// declared in the same space. Where a block declared none, range is not checked.
type checker struct {
	Base
	ranges     rangesByBlock
	rangeBytes int
	suspects   []suspect
	misaligned bySite[finding]
	outOfRange bySite[finding]
	unseen     unseen

	// A measure is reported only if something was checked for it.
	checkedAlignment bool
	checkedRange     bool
}

// suspect is an access that was in no range when it came. Another warp may yet declare one that holds it.
type suspect struct {
	event  Event // without its Threads
	thread Thread
}

// widestAccess is the most bytes that one instruction moves for one thread.
const widestAccess = 16

func (*checker) Name() string { return "memory_checker" }

func (c *checker) Initialize(*Launch) { *c = checker{ranges: rangesByBlock{}} }

func (c *checker) bytes() int { return c.rangeBytes + cap(c.suspects)*int(unsafe.Sizeof(suspect{})) }

func (c *checker) Event(e *Event) {
	c.unseen.note(e)
	if e.Kind == Bounds {
		c.rangeBytes += c.ranges.declare(e)
	}
	if !e.isAccess() {
		return
	}

	ranges := c.ranges[e.Block]
	for _, t := range e.Threads {
		c.checkedAlignment = true
		if isMisaligned(t) {
			c.misaligned.at(e.Site).add(func() string { return describeAccess("misaligned", e, t) })
		}

		declared, inside := locate(ranges, t)
		if declared {
			c.checkedRange = true
		}
		if declared && !inside {
			c.suspects = append(c.suspects, suspect{event: Event{Probe: e.Probe, Block: e.Block}, thread: t})
		}
	}
}

func (c *checker) Finish(r *Report) {
	for _, s := range c.suspects {
		if _, inside := locate(c.ranges[s.event.Block], s.thread); !inside {
			c.outOfRange.at(s.event.Site).add(func() string { return describeAccess("out-of-range", &s.event, s.thread) })
		}
	}

	if c.checkedAlignment {
		r.findingsAmongSeen("misaligned", &c.misaligned, c.unseen.names(globalAccesses, sharedAccesses) == "")
	}
	if c.checkedRange {
		r.findingsAmongSeen("out_of_range", &c.outOfRange, !c.unseen.withholds(r, c.ranges.accesses()...))
	}
}

// isMisaligned checks only the sizes that are one instruction. A struct of another size is moved in parts.
func isMisaligned(t Thread) bool {
	isOneInstruction := t.Bytes <= widestAccess && bits.OnesCount64(t.Bytes) == 1
	return isOneInstruction && t.Value%t.Bytes != 0
}

// locate reports whether any of the ranges is in the space of a thread's access, and whether one holds it.
func locate(ranges []addressRange, t Thread) (declared, inside bool) {
	for i := range ranges {
		if ranges[i].contains(t) {
			return true, true
		}
		if ranges[i].space == t.Space {
			declared = true
		}
	}
	return declared, false
}

func describeAccess(fault string, e *Event, t Thread) string {
	return fmt.Sprintf("%s %s of %d bytes at %#x, at %s by %s", fault, e.Kind, t.Bytes, t.Value, e.Site, e.threadName(t))
}
