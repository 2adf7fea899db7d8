package lines

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/crash"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// IncidentKind says what an [Incident] tells of.
type IncidentKind string

// The kinds of incident.
const (
	Stall    IncidentKind = "stall" // it has lasted long enough to be reported, and goes on
	StallEnd IncidentKind = "stall_end"
	Crash    IncidentKind = "crash"
)

// NoDevice is the device of an incident that concerns a whole process.
const NoDevice = -1

// Incident is a stall or a crash, as spans, log records and dumps tell it. Its text is printable.
type Incident struct {
	Kind       IncidentKind
	Start, End int64 // in Unix nanoseconds; they are equal for a crash
	Device     int
	Message    string
	Fields     []Field
	Memory     []gpulog.Memory // at a crash: one for each kind that is known
	Stacktrace string          // the whole stacks of the suspects and the host, on several lines; or ""

	Suspects string  // of a stall
	Outcome  Outcome // of a stall's end
}

// Field is a detail of an incident or of a collective. Its value is a string or an int64.
type Field struct {
	Key   string
	Value any
}

// Outcome says how a stall ended.
type Outcome string

// The outcomes.
const (
	Resumed    Outcome = "resumed"
	Faulted    Outcome = "fault"
	Exited     Outcome = "process_ended"
	Unfinished Outcome = "unfinished" // the records ended first
)

var outcomeWords = map[Outcome]string{
	Resumed:    "work went on",
	Faulted:    "a fault ended it",
	Exited:     "the process ended",
	Unfinished: "it still lasted when the records ended",
}

var heldUpWords = map[hang.HeldUp]string{
	hang.Ranks:    "it may wait for other ranks",
	hang.Launches: "more work is queued behind it",
	hang.Thread:   "a thread waits for it",
}

// Incidents returns those that a batch has brought to light, in order.
func Incidents(b *gpulog.Batch, found *analysis.Findings) []Incident {
	var all []Incident
	flight := &found.Flight
	if flight.Reported != nil {
		all = append(all, stallReport(b.Process, flight))
	}
	if flight.Ended != nil {
		all = append(all, stallEnd(flight.Ended, outcomeOf(found.Crashes.New)))
	}
	// The stall that has ended may be the one that was reported, or one before it.
	slices.SortStableFunc(all, func(a, b Incident) int { return cmp.Compare(a.Start, b.Start) })

	if lasting := flight.Stall; b.Exit != gpulog.Running && lasting != nil && lasting.Reported {
		outcome := Exited
		if b.Exit == gpulog.Detached {
			outcome = Unfinished
		}
		all = append(all, stallEnd(lasting, outcome))
	}
	if found.Crashes.New != nil {
		all = append(all, crashReport(b.Process, found.Crashes.New, flight.Progress.Stack))
	}
	return all
}

// outcomeOf returns that of a stall which no longer lasts, given the crash of the same batch, if there is one.
func outcomeOf(c *crash.Crash) Outcome {
	switch {
	case c == nil:
		return Resumed
	case c.Cause == crash.Killed || c.Cause == crash.OutOfMemory:
		return Exited
	default:
		return Faulted
	}
}

func newStall(kind IncidentKind, s *hang.Stall) Incident {
	suspects := text.Printable(s.Suspects())
	incident := Incident{
		Kind:     kind,
		Suspects: suspects,
		Start:    s.Since,
		End:      s.Until,
		Device:   int(s.Streams[0].Device),
		Fields: []Field{
			{Key: "suspects", Value: suspects},
			{Key: "kind", Value: s.Class().String()},
			{Key: "held_up", Value: string(s.HeldUp)},
		},
	}
	incident.addUnlessEmpty("line", s.Line())
	return incident
}

func (in *Incident) addUnlessEmpty(key, value string) {
	if value != "" {
		in.Fields = append(in.Fields, Field{Key: key, Value: value})
	}
}

func stallReport(p *gpulog.Process, flight *hang.Watch) Incident {
	s := flight.Reported
	report := newStall(Stall, s)
	report.Message = fmt.Sprintf("No work has finished for %s, in %s; %s",
		roughly(s.Length()), phrase.LaunchedAt(report.Suspects, s.Line()), heldUpWords[s.HeldUp])
	if flight.Host != hang.HostUnknown {
		report.Fields = append(report.Fields, Field{Key: "host_state", Value: flight.Host.String()})
	}
	if line := flight.Place.Line; line != "" {
		report.Message += "; the host is " + phrase.At(line)
		report.Fields = append(report.Fields, Field{Key: "host_line", Value: line})
	}
	report.Stacktrace = stacktrace(p, cmp.Or(flight.Place.Stack, flight.Progress.Stack), s.Streams[:1])
	return report
}

func stallEnd(s *hang.Stall, outcome Outcome) Incident {
	end := newStall(StallEnd, s)
	end.Outcome = outcome
	end.Message = fmt.Sprintf("After a stall of %s in %s, %s",
		roughly(s.Length()), phrase.LaunchedAt(end.Suspects, s.Line()), outcomeWords[outcome])
	end.Fields = append(end.Fields, Field{Key: "outcome", Value: string(outcome)})
	return end
}

func roughly(d time.Duration) time.Duration { return d.Round(time.Second / 10) }

func crashReport(p *gpulog.Process, c *crash.Crash, host uint32) Incident {
	if c.Cause == crash.OutOfMemory { // that is known only at the end, when the host has moved on
		host = 0
	}
	report := Incident{
		Kind:       Crash,
		Start:      c.Time,
		End:        c.Time,
		Device:     NoDevice,
		Message:    "Crashed: " + c.Cause.Sentence(),
		Fields:     []Field{{Key: "cause", Value: string(c.Cause)}},
		Memory:     c.Memory,
		Stacktrace: stacktrace(p, host, c.Streams),
	}
	if c.Cause != crash.Killed {
		report.Device = int(c.Device)
		report.Fields = append(report.Fields, Field{Key: "code", Value: int64(c.Code)})
	}
	if c.Bytes != 0 {
		report.Fields = append(report.Fields, Field{Key: "requested_bytes", Value: int64(c.Bytes)})
	}

	suspects := text.Printable(hang.Describe(c.Streams))
	line := hang.Lines(c.Streams)
	switch {
	case suspects == "":
	case c.Cause.BlamesKernel():
		report.Message += ", in " + phrase.LaunchedAt(suspects, line)
		report.Fields = append(report.Fields, Field{Key: "suspects", Value: suspects})
	default:
		report.Message += "; in flight was " + phrase.LaunchedAt(suspects, line)
		report.Fields = append(report.Fields, Field{Key: "in_flight", Value: suspects})
	}
	report.addUnlessEmpty("line", line)
	return report
}
