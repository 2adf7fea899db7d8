package timeline

import (
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// PyTorch runs a backward pass on threads of its own, while the thread that called backward() waits. Those threads have
// no Python frames but the ones of hooks and custom functions, which begin within the pass.

var backwardMark = gpulog.Function{Name: "backward", Code: gpulog.BackwardMark}

func (ts *threads) beginBackward(t *thread, pass span) {
	_, isNested := ts.callerOfPass(t, pass.start) // as when a checkpoint computes its part again
	if isNested || t.pass.end > pass.start || len(ts.inPass) >= mostThreads {
		return
	}
	t.pass = pass
	ts.inPass = append(ts.inPass, t)
}

// callerOfPass reports whether a thread is running a backward pass, and returns the thread that called it.
// That is nil if it may be one of several.
func (ts *threads) callerOfPass(t *thread, now int64) (caller *thread, isInPass bool) {
	ts.inPass = slices.DeleteFunc(ts.inPass, func(c *thread) bool { return c.pass.end <= now })
	if t.pass.end > now {
		return nil, false
	}

	for _, c := range ts.inPass {
		hasOlderFrame := t.depthAt(now) > 0 && t.frames[0].start < c.pass.start
		if hasOlderFrame {
			continue
		}
		if caller != nil {
			return nil, true
		}
		caller = c
	}
	return caller, caller != nil
}

// markOf returns the stack of the thread that called a pass, which may be nil, with the mark on top.
func (ts *threads) markOf(caller *thread, now int64) uint32 {
	var stack uint32
	if caller != nil {
		stack = ts.intern(caller, caller.depthAt(now), 0)
	}
	return ts.push(stack, backwardMark)
}
