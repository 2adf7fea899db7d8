package hang

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
)

// Stream is a stream with work that it is not known to have finished.
type Stream struct {
	Number   uint32 // as in gpulog.Unfinished
	Device   uint8
	State    gpulog.StreamState
	Since    int64     // when it last finished work, or got some after having none, in Unix nanoseconds
	Launched int64     // when the last suspect was launched, or 0 if that is not known
	Suspects []Suspect // the shortest list that holds the launch which it is at, in the order of launching
	Behind   int       // its launches after those
}

// Suspect is some launches of one kernel, graph or direction of copies, from one stack.
type Suspect struct {
	Name     kernelname.Name
	Class    kernelclass.Class
	Launches int
	Stack    uint32
	Line     string // of that stack, or ""
}

// Class says what the stream is at. It is unknown if only some of the suspects communicate.
func (s *Stream) Class() kernelclass.Class {
	class := s.Suspects[0].Class
	for _, suspect := range s.Suspects {
		switch {
		case suspect.Class == class:
		case mayCommunicate(suspect.Class) || mayCommunicate(class):
			return kernelclass.Unknown
		default:
			class = kernelclass.Compute
		}
	}
	return class
}

func mayCommunicate(c kernelclass.Class) bool {
	return c == kernelclass.Communication || c == kernelclass.Unknown
}

// maxSuspects bounds the memory of one process's streams, whatever a recording holds.
const maxSuspects = 4096

// streamList gathers records of unfinished work, which a recording may spread over several batches.
type streamList struct {
	streams  []Stream
	suspects int
}

func (l *streamList) add(p *gpulog.Process, u *gpulog.Unfinished, classes *kernelclass.Table, lines *stacks.Lines) {
	if l.suspects == maxSuspects {
		return
	}
	l.suspects++

	if len(l.streams) == 0 || l.streams[len(l.streams)-1].Number != u.Stream {
		l.streams = append(l.streams, Stream{
			Number:   u.Stream,
			Device:   u.Device,
			State:    u.State,
			Since:    u.Since,
			Launched: u.Launched,
			Behind:   int(u.Behind),
		})
	}
	work := u.Work()
	suspect := Suspect{
		Name:     kernelname.OfWork(p, work),
		Class:    classes.Of(work),
		Launches: int(u.Launches),
		Stack:    u.Stack,
		Line:     lines.Of(u.Stack),
	}
	last := &l.streams[len(l.streams)-1]
	last.Suspects = append(last.Suspects, suspect)
}
