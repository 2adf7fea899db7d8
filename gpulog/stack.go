package gpulog

import (
	"bytes"
	"iter"
	"strings"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/lists"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// MaxStacks is the most stacks that a process can have, and the most functions. Each stack is one frame on top of its
// caller's stack, and id 0 is the empty one.
const MaxStacks = 1 << 16

// MaxDepth is the most frames that [Process.Stack] gives.
const MaxDepth = 512

// Function is what a frame of a stack is in. Its text is the workload's own, and untrusted.
type Function struct {
	File string // from its package or its script's folder down; for native code, the name of the program or library
	Name string // Python's qualified name, or a symbol
	Code Code
}

// Code says whose code a [Function] is.
type Code uint8

// The sorts of code.
const (
	OwnCode       Code = iota // Python that is none of the next three
	InstalledCode             // of a package in site-packages
	StandardCode              // of Python's standard library
	GeneratedCode             // with no file of its own, or in a compiler's cache
	NativeCode
	// BackwardMark is no code. The frames on top of it ran in a backward pass, on a thread of PyTorch's own.
	BackwardMark
	// AfterMark is no code. The host's place could not be read, and the frames below it made its last launch.
	AfterMark
	codes
)

func (c Code) String() string {
	return codeName(c, "own", "installed", "standard", "generated", "native", "backward", "after")
}

// Frame is one call of a stack.
type Frame struct {
	Function
	Line uint32 // or 0 if it is not known
}

// functionHead is the word before the two strings of a function's entry.
type functionHead struct {
	ID   uint32
	Code Code
	_    [3]byte
}

// stackEntry is the body of a stack's entry.
type stackEntry struct {
	ID uint32
	call
}

type call struct {
	Caller   uint32 // a lower id
	Function uint32
	Line     uint32
}

// stackTable is a process's stacks and functions, by id. An entry that never came is zero.
type stackTable struct {
	functions []Function
	calls     []call

	// Of those that came through InternStack.
	functionIDs map[Function]uint32
	callIDs     map[call]uint32
}

// unknownFunction stands for one that was lost, or that there was no memory for.
var unknownFunction = Function{Name: Other, Code: GeneratedCode}

// Stack yields the frames of the stack that records call id, the innermost first. An unknown stack has none.
func (p *Process) Stack(id uint32) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		next := id
		for range MaxDepth {
			frame, caller, known := p.stacks.top(next)
			if !known || !yield(frame) {
				return
			}
			next = caller
		}
	}
}

func (s *stackTable) top(id uint32) (frame Frame, caller uint32, known bool) {
	if int(id) >= len(s.calls) || s.calls[id].Function == 0 {
		return Frame{}, 0, false
	}
	c := s.calls[id]
	frame = Frame{Function: unknownFunction, Line: c.Line}
	if int(c.Function) < len(s.functions) && s.functions[c.Function] != (Function{}) {
		frame.Function = s.functions[c.Function]
	}
	return frame, c.Caller, true
}

// InternStack returns the id of the stack that has one more frame than caller, and adds it to the dictionary if it is
// new. When the dictionary is full it returns 0. InternStack is for sources that make records themselves.
func (p *Process) InternStack(caller uint32, frame Frame) uint32 {
	s := &p.stacks
	if s.callIDs == nil {
		s.functionIDs = map[Function]uint32{}
		s.callIDs = map[call]uint32{}
	}

	function, known := s.functionIDs[frame.Function]
	if !known {
		// Its text may be part of a much larger string.
		own := Function{File: strings.Clone(frame.File), Name: strings.Clone(frame.Name), Code: frame.Code}
		function = intern(&s.functions, s.functionIDs, own)
	}
	if function == 0 {
		return 0
	}
	return intern(&s.calls, s.callIDs, call{Caller: caller, Function: function, Line: frame.Line})
}

func intern[T comparable](list *[]T, ids map[T]uint32, value T) uint32 {
	id, known := ids[value]
	if known || len(*list) >= MaxStacks {
		return id
	}
	id = uint32(max(1, len(*list)))
	put(list, id, value)
	ids[value] = id
	return id
}

func put[T any](list *[]T, id uint32, value T) {
	lists.Lengthen(list, int(id)+1)
	(*list)[id] = value
}

// addFunction takes the body of an entry, and reports whether it was well formed.
func (p *Process) addFunction(body []uint64) bool {
	head := frames.At[functionHead](frames.Bytes(body))
	if head.ID == 0 || head.ID >= MaxStacks || head.Code >= codes {
		return false
	}
	file, rest, _ := bytes.Cut(frames.Bytes(body[1:]), []byte{0})
	name, _, _ := bytes.Cut(rest, []byte{0})

	f := Function{File: string(file), Name: string(name), Code: head.Code}
	keepInList(p, &p.stacks.functions, head.ID, f, quota.TextBytes(f.File)+quota.TextBytes(f.Name))
	return true
}

// addStack is addFunction for a stack.
func (p *Process) addStack(body []uint64) bool {
	if len(body)*frames.WordBytes < int(unsafe.Sizeof(stackEntry{})) {
		return false
	}
	entry := frames.At[stackEntry](frames.Bytes(body))
	if entry.ID >= MaxStacks || entry.Caller >= entry.ID || entry.Function >= MaxStacks {
		return false
	}
	keepInList(p, &p.stacks.calls, entry.ID, entry.call, 0)
	return true
}

// keepInList puts an entry in its place if there is memory for it, apart from what is kept for kernels' names.
func keepInList[T any](p *Process, list *[]T, id uint32, entry T, textBytes int) {
	const slack = 2 // a list may be half empty
	newPlaces := max(0, int(id)+1-len(*list))
	cost := textBytes + newPlaces*slack*int(unsafe.Sizeof(entry))
	if !p.memory.admitDetail(cost) {
		quota.Shed(quota.Names, 1)
		return
	}
	p.memory.account.Force(cost)
	put(list, id, entry)
}

// stackEntries emits the functions and stacks that a process has gained.
func (e *encoder) stackEntries(s *stackTable) {
	for id := e.sentFunctions + 1; id < len(s.functions); id++ {
		e.sentFunctions = id
		f := s.functions[id]
		head := frames.Words(frames.One(&functionHead{ID: uint32(id), Code: f.Code}))
		e.entry(frames.FunctionEntry, e.textFrame(head[0], f.File, f.Name))
	}
	for id := e.sentStacks + 1; id < len(s.calls); id++ {
		e.sentStacks = id
		e.begin()
		e.frame = append(e.frame, frames.Words(frames.One(&stackEntry{ID: uint32(id), call: s.calls[id]}))...)
		e.entry(frames.StackEntry, e.frame)
	}
}
