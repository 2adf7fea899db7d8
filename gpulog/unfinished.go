package gpulog

import "slices"

// Unfinished is some launches of one kernel, graph or direction of copies, from one stack, that a stream is not known
// to have finished. A stream's records are in the order of their first launches. Together they are the shortest list
// that is known to hold the launch which the stream is at. A reader makes them for a stream that has stood still for
// half a second, after a fault, and when the process has ended.
type Unfinished struct {
	Time      int64  `gpulog:"time"` // that of its [Progress]
	Since     int64  `gpulog:"time"` // when the stream last finished work, or got some after having none
	Launched  int64  `gpulog:"time"` // when the last launch of the list was made, or 0 if that is not known
	Stream    uint32 // a number from 1, in the order of the streams' first launches
	Name      uint32 `gpulog:"name"`
	Graph     uint32
	Launches  uint32
	Behind    uint32 // the stream's launches after the whole list
	Kind      WorkKind
	Device    uint8
	Direction Direction // of a copy
	State     StreamState
	Stack     uint32 `gpulog:"stack"` // that made the launches
	_         uint32
}

// StreamState is what is known of a stream that has launches past its progress.
type StreamState uint8

// The states of a stream.
const (
	StreamUnconfirmed StreamState = iota // it may have finished them all since it was last asked
	StreamBusy                           // it has not finished them all
	StreamFailed                         // a [Fault] has ended its context
)

func (s StreamState) String() string { return codeName(s, "unconfirmed", "busy", "failed") }

// Work returns a record of work with no times, for what names or classes work.
func (u *Unfinished) Work() *Work {
	return &Work{Name: u.Name, Graph: u.Graph, Count: u.Launches, Kind: u.Kind, Device: u.Device, Direction: u.Direction}
}

var unfinishedRules = rules[Unfinished]{valid: (*Unfinished).valid, fold: foldUnfinished, onlyInRecordings: true}

func (u *Unfinished) valid(*Process) bool {
	return u.describesWork() && u.State <= StreamFailed && u.Launches > 0 && u.Stack < MaxStacks
}

func (u *Unfinished) describesWork() bool {
	return u.Kind <= Graph && u.Direction < directions && u.Name < MaxNames
}

// maxUnfinishedKept bounds what a process keeps past a recording's cap.
const maxUnfinishedKept = 1024

func foldUnfinished(t *totals, records []Unfinished, _ *Process) {
	t.keepUnfinishedOf(records[len(records)-1].Time)
	room := max(0, maxUnfinishedKept-len(t.Unfinished))
	t.Unfinished = append(t.Unfinished, records[:min(len(records), room)]...)
}

// keepUnfinishedOf drops the records of other times, unless they are the suspects of a fault.
func (t *totals) keepUnfinishedOf(time int64) {
	t.Unfinished = slices.DeleteFunc(t.Unfinished, func(u Unfinished) bool {
		return u.Time != time && u.State != StreamFailed
	})
}
