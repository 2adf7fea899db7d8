package dump

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// A describer makes an entry of each of a batch's records of one kind. It fills e, and passes it to
// write, which must not keep it.
type describer func(b *gpulog.Batch, e *entry, write func(*entry))

type knownKind struct {
	name     string // in gpulog's table of kinds
	describe describer
}

// knownKinds has the kinds of record that have a describer, in the order in which they are written.
// Any other kind follows them. It needs a row here only to read better than generic.go makes it.
var knownKinds = []knownKind{
	{name: "log", describe: describeLogs},
	{name: "memory", describe: describeMemory},
	{name: "work", describe: describeWork},
	{name: "sample", describe: describeSamples},
	{name: "graph_kernel", describe: describeGraphKernels},
	{name: "note", describe: describeNotes},
	{name: "region", describe: describeRegions},
	{name: "result", describe: describeResults},
	{name: "tally", describe: describeTallies},
	{name: "loss", describe: describeLosses},
	{name: "collective", describe: describeCollectives},
	{name: "fault", describe: describeFaults},
	{name: "progress", describe: describeProgress},
	{name: "idle", describe: describeIdle},
	{name: "elapsed", describe: describeElapsed},
	{name: "reading", describe: describeReadings},
	{name: "xid", describe: describeXIDs},
	{name: "unfinished", describe: leaveOut},  // the sink describes them, since that takes their earlier batches
	{name: "anchor", describe: leaveOut},      // they are already in the times of the log's records
	{name: "region_time", describe: leaveOut}, // it only sums up other records
}

// describeRecords is the describer of all kinds together.
func describeRecords(b *gpulog.Batch, e *entry, write func(*entry)) {
	for _, kind := range knownKinds {
		kind.describe(b, e, write)
	}
	describeOtherKinds(b, e, write)
}

func leaveOut(*gpulog.Batch, *entry, func(*entry)) {}

func describeLogs(b *gpulog.Batch, e *entry, write func(*entry)) {
	for i := range b.Logs {
		log := &b.Logs[i]
		for record := range log.Len() {
			line := lines.Format(b.Process, log, record)
			e.setLine(log, &line)
			write(e)
		}
	}
}

func (e *entry) setLine(log *gpulog.Log, line *lines.Line) {
	kind := log.Site.Kind.String()
	if log.Site.Kind == gpulog.Line {
		kind = "log"
	}
	e.reset(kind, line.Message, log.Time)
	e.line = line
	if log.Site.Kind == gpulog.Probe {
		e.track.shows = nothing // they are far too many
	}

	e.add("level", line.Level)
	e.add("file", line.File)
	e.add("line", int64(line.Line))
	if line.Block != nil {
		e.add("block", lines.Triple(*line.Block))
		e.add("thread", lines.Triple(*line.Thread))
		e.add("launch", int64(line.Origin.Launch))
	}
	if line.Fields != nil {
		e.add("fields", line.Fields)
	}
}

func describeMemory(b *gpulog.Batch, e *entry, write func(*entry)) {
	for _, m := range b.Memory {
		e.reset("memory", m.Kind.String(), m.Time)
		if m.PeakOnly == 0 {
			e.add("bytes", int64(m.Bytes))
		}
		e.add("peak_bytes", int64(m.Peak))
		e.plotted = e.fields
		e.track = track{shows: memoryOfKind, label: e.name}

		if m.Kind == gpulog.DeviceMemory {
			e.add("device", int64(m.Device))
			e.track = track{shows: memoryOnDevice, device: m.Device}
		}
		write(e)
	}
}

func describeResults(b *gpulog.Batch, e *entry, write func(*entry)) {
	for i := range b.Results {
		r := &b.Results[i]
		e.reset("result", text.Printable(r.Analysis+"."+r.Measure), b.Time)
		if r.Work >= 0 {
			e.time = b.Work[r.Work].End
		}

		e.add("value", r.Value)
		e.add("kernel", kernelname.ResultLabel(b, r))
		if r.Site != "" {
			e.add("site", text.Printable(r.Site))
		}
		if r.Note != "" {
			e.add("note", text.Printable(r.Note))
		}
		write(e)
	}
}

func describeTallies(b *gpulog.Batch, e *entry, write func(*entry)) {
	for _, tally := range b.Tallies {
		site := b.Process.Sites[tally.Site]
		e.reset("tally", text.Printable(site.Label()), noTime)
		e.add("records", int64(tally.Records))
		write(e)
	}
}

func describeLosses(b *gpulog.Batch, e *entry, write func(*entry)) {
	for _, loss := range b.Losses {
		e.reset("loss", loss.Reason.String(), b.Time)
		e.add("records", int64(loss.Records))
		e.addUnlessZero("bytes", int64(loss.Bytes))
		write(e)
	}
}
