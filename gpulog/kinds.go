package gpulog

import "github.com/gpuexporter/gpu-exporter/internal/frames"

// To add a kind of record:
//
//  1. Give it a file of its own, with its struct, its codes and its rules. memory.go is a short example.
//  2. Add a field to Batch and a row to the table below, with a frame number one above the highest in it.
//  3. Run "go test ./gpulog -run Generated -update", which rewrites agent/log/records.h and docs/format.md.

// Batch is what one process produced since its last batch. Its slices are valid only until [Sink.Consume] returns.
// A running workload gives at least two batches a second.
type Batch struct {
	Process *Process
	Status

	Logs    []Log
	Notes   []Note
	Memory  []Memory
	Anchors []Anchor
	Work    []Work
	Regions []Region
	Results []Result
	Tallies []Tally
	Losses  []Loss

	Counts       []Count // empty in a batch from a reader
	Samples      []Sample
	GraphKernels []GraphKernel

	Ranges      []Range // empty in a batch from a reader
	RegionTimes []RegionTime

	Collectives []Collective
	Faults      []Fault
	Unfinished  []Unfinished
	Progress    []Progress

	Idle    []Idle
	Elapsed []Elapsed
	Rhythms []Rhythm
	Steps   []Steps

	Readings []Reading
	XIDs     []XID

	LostFiles []LostFiles
	Busy      []Busy
}

// kinds is the table of record kinds, in the order in which a batch is written.
var kinds = []kind{
	row(frames.Log, "log", logRules, func(b *Batch) *[]Log { return &b.Logs }),
	row(18, "note", noteRules, func(b *Batch) *[]Note { return &b.Notes }),
	row(19, "memory", memoryRules, func(b *Batch) *[]Memory { return &b.Memory }),
	row(21, "anchor", anchorRules, func(b *Batch) *[]Anchor { return &b.Anchors }),
	row(31, "graph_kernel", graphKernelRules, func(b *Batch) *[]GraphKernel { return &b.GraphKernels }),
	row(30, "count", countRules, func(b *Batch) *[]Count { return &b.Counts }),
	row(29, "sample", sampleRules, func(b *Batch) *[]Sample { return &b.Samples }),
	row(16, "work", workRules, func(b *Batch) *[]Work { return &b.Work }),
	row(regionFrame, "region", regionRules, func(b *Batch) *[]Region { return &b.Regions }),
	row(32, "range", rangeRules, func(b *Batch) *[]Range { return &b.Ranges }),
	row(33, "region_time", regionTimeRules, func(b *Batch) *[]RegionTime { return &b.RegionTimes }),
	row(noFrame, "result", resultRules, func(b *Batch) *[]Result { return &b.Results }),
	row(22, "tally", tallyRules, func(b *Batch) *[]Tally { return &b.Tallies }),
	row(23, "loss", lossRules, func(b *Batch) *[]Loss { return &b.Losses }),
	row(34, "collective", collectiveRules, func(b *Batch) *[]Collective { return &b.Collectives }),
	row(35, "fault", faultRules, func(b *Batch) *[]Fault { return &b.Faults }),
	row(36, "unfinished", unfinishedRules, func(b *Batch) *[]Unfinished { return &b.Unfinished }),
	row(37, "progress", progressRules, func(b *Batch) *[]Progress { return &b.Progress }),
	row(38, "idle", idleRules, func(b *Batch) *[]Idle { return &b.Idle }),
	row(39, "elapsed", elapsedRules, func(b *Batch) *[]Elapsed { return &b.Elapsed }),
	row(40, "rhythm", rhythmRules, func(b *Batch) *[]Rhythm { return &b.Rhythms }),
	row(41, "steps", stepsRules, func(b *Batch) *[]Steps { return &b.Steps }),
	row(25, "reading", readingRules, func(b *Batch) *[]Reading { return &b.Readings }),
	row(26, "xid", xidRules, func(b *Batch) *[]XID { return &b.XIDs }),
	row(27, "lost_files", lostFilesRules, func(b *Batch) *[]LostFiles { return &b.LostFiles }),
	row(28, "busy", busyRules, func(b *Batch) *[]Busy { return &b.Busy }),
}

// Frame numbers that have a use outside the table.
const (
	noFrame     frames.Kind = 0 // marks a kind that is never in a file
	regionFrame frames.Kind = 17
	statusFrame frames.Kind = 24 // a Status, which ends each batch of a recording
)
