package testkit

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Records is a sink that keeps everything. Read it once its source has stopped, or under its lock.
type Records struct {
	sync.Mutex
	gpulog.Batch // of all processes; Process is the last
	Processes    []*gpulog.Process
	Exits        []gpulog.Exit
	Names        []string // of each of Work
	RegionNames  []string
}

// Consume implements gpulog.Sink.
func (r *Records) Consume(b *gpulog.Batch) {
	r.Lock()
	defer r.Unlock()
	if r.Process = b.Process; !slices.Contains(r.Processes, b.Process) {
		r.Processes = append(r.Processes, b.Process)
	}
	if r.Status = b.Status; b.Exit != gpulog.Running {
		r.Exits = append(r.Exits, b.Exit)
	}
	for _, l := range b.Logs {
		l.Data = slices.Clone(l.Data)
		r.Logs = append(r.Logs, l)
	}
	for _, result := range b.Results {
		if result.Work >= 0 {
			result.Work += len(r.Work)
		}
		r.Results = append(r.Results, result)
	}
	for _, w := range b.Work {
		r.Names = append(r.Names, b.Process.Name(w.Name))
	}
	for _, g := range b.Regions {
		r.RegionNames = append(r.RegionNames, b.Process.Name(g.Name))
	}
	r.Work, r.Regions, r.Notes = append(r.Work, b.Work...), append(r.Regions, b.Regions...), append(r.Notes, b.Notes...)
	r.Memory, r.Anchors, r.Losses = append(r.Memory, b.Memory...), append(r.Anchors, b.Anchors...), append(r.Losses, b.Losses...)
	r.Tallies = append(r.Tallies, b.Tallies...)
}

// Messages returns every log record, formatted.
func (r *Records) Messages() (all []string) {
	for _, l := range r.Logs {
		for i := range l.Len() {
			message, _ := l.Message(i)
			all = append(all, message)
		}
	}
	return all
}

// Logged returns the number of log records.
func (r *Records) Logged() (n int) {
	for _, l := range r.Logs {
		n += l.Len()
	}
	return n
}

// Lost returns the records lost for some reasons, or for any.
func (r *Records) Lost(reasons ...gpulog.Reason) (n int) {
	for _, l := range r.Losses {
		if len(reasons) == 0 || slices.Contains(reasons, l.Reason) {
			n += int(l.Records)
		}
	}
	return n
}

// Kernels returns the launches of the kernel with the given raw name.
func (r *Records) Kernels(name string) (all []gpulog.Work) {
	for i, w := range r.Work {
		if w.Kind == gpulog.Kernel && r.Names[i] == name {
			all = append(all, w)
		}
	}
	return all
}

// Readings returns the regions with the given name that have ended.
func (r *Records) Readings(name string) (all []gpulog.Region) {
	for i, g := range r.Regions {
		if r.RegionNames[i] == name && g.Flags&gpulog.RegionOpen == 0 {
			all = append(all, g)
		}
	}
	return all
}

// Vectors returns the test vectors of docs/format.md: lines of "position kind words body...", and
// for each a line with the frame's checksum and header. All are in hex.
func Vectors(t testing.TB) (input, want string) {
	for line := range strings.Lines(string(Must(os.ReadFile(Path("testdata", "vectors.txt")))(t))) {
		if before, after, ok := strings.Cut(line, " => "); ok && line[0] != '#' {
			input, want = input+before+"\n", want+after
		}
	}
	return input, want
}
