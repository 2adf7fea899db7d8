package tracegen

import "fmt"

// checker finds misaligned accesses, and those outside all of the ranges that their thread block
// declared in the same space. Where a block declared none, range is not checked.
type checker struct {
	Base
	ranges              extents
	suspects            []suspect
	misaligned, outside bySite[faults]
	accesses, checked   bool
}

// suspect is an access that no range covered when it came. Another warp may yet declare one.
type suspect struct {
	event  Event
	thread Thread
}

func (*checker) Name() string         { return "memory_checker" }
func (c *checker) Initialize(*Launch) { *c = checker{ranges: extents{}} }

func (c *checker) Event(e *Event) {
	if e.Kind == Bounds {
		c.ranges.declare(e)
	}
	if !e.IsAccess() {
		return
	}
	for _, t := range e.Threads {
		c.accesses = true
		// Only these sizes are one instruction. A struct of another size is moved in parts.
		if t.Bytes <= 16 && t.Bytes&(t.Bytes-1) == 0 && t.Value%t.Bytes != 0 {
			c.misaligned.at(e.Site).add(func() string { return describe("misaligned", e, t) })
		}
		if declared, inside := c.covers(e.Block, t); declared && !inside {
			c.suspects = append(c.suspects, suspect{Event{Probe: e.Probe, Block: e.Block}, t})
		}
	}
}

func (c *checker) covers(block [3]uint32, t Thread) (declared, inside bool) {
	for _, r := range c.ranges[block] {
		if r.space == t.Space {
			declared, c.checked = true, true
			inside = inside || t.Value >= r.start && t.Value+t.Bytes <= r.start+r.bytes
		}
	}
	return declared, inside
}

func describe(fault string, e *Event, t Thread) string {
	return fmt.Sprintf("%s %s of %d bytes at %#x, at %s by %s", fault, e.Kind, t.Bytes, t.Value, e.Site, e.Who(t))
}

func (c *checker) Finish(r *Report) {
	for _, s := range c.suspects {
		if _, inside := c.covers(s.event.Block, s.thread); !inside {
			c.outside.at(s.event.Site).add(func() string { return describe("out-of-range", &s.event, s.thread) })
		}
	}
	if c.accesses {
		reportFaults(r, "misaligned", &c.misaligned)
	}
	if c.checked {
		reportFaults(r, "out_of_range", &c.outside)
	}
}
