package pipeline

import (
	"fmt"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// origin is a gpulog.Sink that notes where some records came from, in constant space. A recording and a summary that
// were made of the same records have the same origin, even if the recording is cut or capped.
type origin struct {
	// Ranks has the first two ranks, which is enough to tell one from several.
	Ranks []string `json:"ranks,omitempty"`
	// Jobs has the ids of the first two batch jobs, likewise.
	Jobs []string `json:"jobs,omitempty"`
	// First has a mark of the first record of some kinds. The process alone would not do: it can outlive an exporter,
	// and so be in two files that share no record.
	First map[string]string `json:"first,omitempty"`
}

// Consume implements gpulog.Sink.
func (o *origin) Consume(b *gpulog.Batch) {
	o.Ranks = withFirstTwo(o.Ranks, b.Process.Rank())
	o.Jobs = withFirstTwo(o.Jobs, b.Process.Job())

	// Sums have no time of their own.
	if len(b.Work) > 0 && b.Work[0].Flags&gpulog.Folded == 0 {
		o.mark("work", b.Process, b.Work[0].Start)
	}
	if len(b.Samples) > 0 && b.Samples[0].Work.Flags&gpulog.Folded == 0 {
		o.mark("sample", b.Process, b.Samples[0].Work.Start)
	}
	if len(b.Regions) > 0 && b.Regions[0].Count == 1 {
		o.mark("region", b.Process, b.Regions[0].Start)
	}
	if len(b.Logs) > 0 {
		o.mark("log", b.Process, b.Logs[0].Clock)
	}
	if len(b.LostFiles) > 0 {
		o.mark("lost_files", b.Process, b.LostFiles[0].Time)
	}
}

func withFirstTwo(labels []string, value string) []string {
	if len(labels) >= 2 || value == "" || slices.Contains(labels, text.Label(value)) {
		return labels
	}
	return append(labels, text.Label(value))
}

// job returns the id of the one batch job that the records are of, or "".
func (o *origin) job() string {
	if len(o.Jobs) != 1 {
		return ""
	}
	return text.Label(o.Jobs[0])
}

func (o *origin) mark(kind string, p *gpulog.Process, time int64) {
	fromOtherTool := p.Facts["pid"] == "" // then its session is made up, and another file may have the same
	if o.First[kind] != "" || fromOtherTool {
		return
	}
	if o.First == nil {
		o.First = map[string]string{}
	}
	o.First[kind] = text.Label(fmt.Sprintf("%s@%d", p.Facts["session"], time))
}

// sharesRecords reports whether two origins begin with the same record of any kind.
func (o *origin) sharesRecords(other *origin) bool {
	for kind, mark := range o.First {
		if other.First[kind] == mark {
			return true
		}
	}
	return false
}
