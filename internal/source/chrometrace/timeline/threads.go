package timeline

import (
	"maps"
	"math"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const mostThreads = 1024 // that are in a Python function at one time

// In a pause, the time of a call that is shorter than this is its caller's. Otherwise pauses would fill the dictionary.
const (
	shortestPlace            = int64(100 * time.Microsecond)
	shortestPlaceWhenCrowded = int64(10 * time.Millisecond)
)

// frame is a call of a Python function that may not have returned yet.
type frame struct {
	start, end int64
	function   uint32
	module     uint32 // the innermost that has not reached its forward method before this call, or 0
	stack      uint32 // once it is interned
	interned   bool
}

// thread is one of the host's.
type thread struct {
	frames []frame // the outermost first; each ends no later than the one before
	pass   span    // the last backward pass that it began
	caller *thread // whose backward pass its last call was in, or nil
	feed   *feed   // of its last launch, or nil
}

// depthAt returns how many frames have not returned by some time.
func (t *thread) depthAt(now int64) int {
	depth := len(t.frames)
	for depth > 0 && t.frames[depth-1].end <= now {
		depth--
	}
	return depth
}

// threads follows the Python stack of each thread through time. Only the stacks that are asked for are interned.
type threads struct {
	process   *gpulog.Process
	functions *functions
	byID      map[uint32]*thread
	inPass    []*thread // those that have called backward(), and may be waiting in it
	highest   uint32    // of the ids of stacks
	shed      int
}

func (ts *threads) find(id uint32, now int64) *thread {
	if t := ts.byID[id]; t != nil {
		return t
	}
	if len(ts.byID) >= mostThreads {
		maps.DeleteFunc(ts.byID, func(_ uint32, t *thread) bool { return t.depthAt(now) == 0 })
	}

	t := &thread{}
	if len(ts.byID) < mostThreads {
		ts.byID[id] = t
	} else {
		ts.shed++
	}
	return t
}

func (ts *threads) enter(t *thread, call span) {
	t.frames = t.frames[:t.depthAt(call.start)]
	if len(t.frames) >= gpulog.MaxDepth-1 { // a mark needs room too
		ts.shed++
		return
	}

	entered := frame{start: call.start, end: call.end, function: call.id}
	if len(t.frames) > 0 {
		caller := t.frames[len(t.frames)-1]
		entered.end = min(entered.end, caller.end)
		entered.module = ts.functions.moduleInside(caller.function, caller.module)
	}
	t.frames = append(t.frames, entered)
}

// stackOfCall returns the stack of a call that a thread makes now.
func (ts *threads) stackOfCall(t *thread, now int64) uint32 {
	depth := t.depthAt(now)
	caller, isInPass := ts.callerOfPass(t, now)
	t.caller = caller
	if !isInPass {
		return ts.intern(t, depth, 0)
	}
	return ts.intern(t, depth, ts.markOf(caller, now))
}

// placeOf returns where the host is in a pause after a thread's launch, and until when, unless it calls a function.
func (ts *threads) placeOf(t *thread, now int64) (stack uint32, until int64) {
	until = math.MaxInt64
	var base uint32
	switch {
	case t.caller == nil:
	case t.caller.pass.end <= now:
		t = t.caller
	default:
		base = ts.markOf(t.caller, now)
		until = t.caller.pass.end
	}

	shortest := shortestPlace
	if ts.highest > gpulog.MaxStacks/2 {
		shortest = shortestPlaceWhenCrowded
	}
	depth := t.depthAt(now)
	for depth > 1 && t.frames[depth-1].end-t.frames[depth-1].start < shortest {
		depth--
	}
	if depth > 0 {
		until = min(until, t.frames[depth-1].end)
	}
	return ts.intern(t, depth, base), until
}

// intern returns the stack of a thread's outermost few frames on top of another stack, or 0 if there is no room.
func (ts *threads) intern(t *thread, depth int, base uint32) uint32 {
	known := depth
	for known > 0 && !t.frames[known-1].interned {
		known--
	}
	stack := base
	if known > 0 {
		stack = t.frames[known-1].stack
	}

	for i := known; i < depth; i++ {
		f := &t.frames[i]
		if called, isFrame := ts.functions.frameOf(f.function, f.module); isFrame {
			stack = ts.push(stack, called)
			if stack == 0 {
				return 0
			}
		}
		f.stack = stack
		f.interned = true
	}
	return stack
}

func (ts *threads) push(caller uint32, f gpulog.Function) uint32 {
	stack := ts.process.InternStack(caller, gpulog.Frame{Function: f})
	if stack == 0 {
		ts.shed++
	}
	ts.highest = max(ts.highest, stack)
	return stack
}
