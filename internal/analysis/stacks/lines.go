// Package stacks says which line of the user's code a stack stands for, and how much of a device's time each stack has.
package stacks

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Line is the one frame that stands for a stack. Its text is printable, and empty for a stack that is not known.
type Line struct {
	Label    string // such as "train.py:15, in DataLoader"
	File     string
	Function string
	Number   uint32 // or 0 if it is not known
}

// The most characters in the parts of a label, which come to about 100.
const (
	maxFile    = 44
	maxContext = 44
)

const (
	lineBytes = 128 // of an entry in the cache, without its text
	// leastLines are cached even with no memory, since a loop has about so many and each is slow to work out.
	leastLines = 256
)

const (
	// Unknown stands for the line of work that has no stack, in a process that has some.
	Unknown = "unknown"
	// After starts the label of a host whose place could not be read. The line is that of its last launch.
	After = "after "
)

// HasAny reports whether a process has stacks.
func HasAny(p *gpulog.Process) bool { return IsKnown(p, 1) }

// IsKnown reports whether a process's dictionary has a stack.
func IsKnown(p *gpulog.Process, stack uint32) bool {
	for range p.Stack(stack) {
		return true
	}
	return false
}

// Lines names the stacks of one process.
type Lines struct {
	process *gpulog.Process
	cache   recent.Map[uint32, *Line]
	kernels kernelSymbols
}

// NewLines returns those of a process. They end with Close.
func NewLines(p *gpulog.Process) *Lines {
	return &Lines{
		process: p,
		cache:   recent.Map[uint32, *Line]{Use: quota.Names, Bytes: (*Line).bytes, Least: leastLines},
		kernels: kernelSymbols{process: p, memory: quota.Account{Use: quota.Names}},
	}
}

func (l *Line) bytes() int { return lineBytes + len(l.Label) + len(l.File) + len(l.Function) }

// Close gives back the memory.
func (l *Lines) Close() {
	l.cache.Close()
	l.kernels.memory.Close()
}

// Of returns a label such as "train.py:15, in DataLoader", or "" for a stack that is not known.
func (l *Lines) Of(stack uint32) string { return l.Line(stack).Label }

// Line is Of with the frame that the label names.
func (l *Lines) Line(stack uint32) Line {
	if stack == 0 {
		return Line{}
	}
	if line := l.cache.Get(stack); line != nil {
		return *line
	}

	frames := slices.Collect(l.process.Stack(stack))
	line := l.lineOf(frames)
	if len(frames) > 0 && !slices.ContainsFunc(frames, isUnknown) { // what is missing may still come
		l.cache.Put(stack, new(line))
	}
	return line
}

// lineOf takes frames as all functions here do: the innermost first.
func (l *Lines) lineOf(frames []gpulog.Frame) Line {
	if len(frames) > 0 && frames[0].Code == gpulog.AfterMark {
		line := l.lineOf(slices.DeleteFunc(slices.Clone(frames), isAfterMark))
		if line.Label != "" {
			line.Label = After + line.Label
		}
		return line
	}

	if at, found := usersFrame(frames); found {
		return pythonLine(frames[at], contextOf(frames, at))
	}
	if slices.ContainsFunc(frames, isBackward) {
		return Line{Label: backward}
	}
	return nativeLine(frames, &l.kernels)
}

func isAfterMark(f gpulog.Frame) bool { return f.Code == gpulog.AfterMark }

func isUnknown(f gpulog.Frame) bool { return f.File == "" && f.Name == gpulog.Other }

func pythonLine(f gpulog.Frame, context string) Line {
	line := Line{File: text.Printable(f.File), Function: text.Printable(f.Name), Number: f.Line}
	line.Label = shortPath(line.File)
	if f.Line != 0 {
		line.Label += ":" + strconv.FormatUint(uint64(f.Line), 10)
	}
	if context != "" {
		line.Label += ", in " + keepEnd(text.Printable(context), maxContext)
	}
	return line
}

// shortPath leaves out the first folders of a path that is too long.
func shortPath(path string) string {
	short := keepEnd(path, maxFile)
	if _, whole, found := strings.Cut(short, "/"); found && short != path {
		return "…/" + whole
	}
	return short
}

// keepEnd returns at most so many characters. The end of a name says the most.
func keepEnd(s string, most int) string {
	runes := []rune(s)
	if len(runes) <= most {
		return s
	}
	return "…" + string(runes[len(runes)-most+1:])
}
