package dump

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// perfetto writes Chrome's trace event format.
type perfetto struct {
	out       *bufio.Writer
	base      int64 // a day or two before the first record: a double cannot hold a whole date in nanoseconds
	based     bool
	separator string
	processes map[*gpulog.Process]*timeline
	count     int
}

type timeline struct {
	pid    int
	tracks map[string]*track
}

// track is a row, and those that take what overlaps it: Perfetto drops slices that overlap without nesting.
type track struct {
	ids  []int
	ends []int64
}

const maxLanes = 16

// Perfetto returns a sink that writes a timeline for ui.perfetto.dev.
func Perfetto(w io.Writer) Sink {
	p := &perfetto{out: bufio.NewWriterSize(w, 64<<10), processes: map[*gpulog.Process]*timeline{}}
	_, _ = p.out.WriteString(`{"displayTimeUnit":"ns","traceEvents":[`)
	return p
}

func (p *perfetto) Close() error {
	_, _ = fmt.Fprintf(p.out, "\n],\"baseTimeNanoseconds\":%d}\n", p.base)
	return p.out.Flush()
}

// event writes one event. rest holds further members, each after a comma.
func (p *perfetto) event(phase, name string, pid, tid int, rest []byte, args ...field) {
	out := fmt.Appendf(p.out.AvailableBuffer(), "%s\n{\"ph\":\"%s\",\"pid\":%d,\"tid\":%d,\"name\":", p.separator, phase, pid, tid)
	out = append(append(appendValue(out, name), rest...), `,"args":`...)
	brace := len(out)
	if out = appendFields(out, args); len(args) == 0 {
		out = append(out, ',')
	}
	out[brace], p.separator = '{', ","
	_, _ = p.out.Write(append(out, "}}"...)) // the writer keeps its error for Close
}

func (p *perfetto) Consume(b *gpulog.Batch) {
	t := p.processes[b.Process]
	if t == nil {
		p.count++
		t = &timeline{pid: p.count, tracks: map[string]*track{}}
		p.processes[b.Process] = t
		name := b.Process.Workload()
		if rank := b.Process.Rank(); rank != "" {
			name += " rank " + rank
		}
		p.event("M", "process_name", t.pid, 0, nil, field{"name", text.Label(name)})
	}
	var rest []byte
	for e := range entries(b) {
		if e.time == 0 || e.kind == "probe" {
			continue
		}
		if day := int64(24 * time.Hour); !p.based {
			p.base, p.based = max(0, e.time/day-1)*day, true
		}
		at := max(0, e.time-p.base)
		rest = fmt.Appendf(rest[:0], `,"cat":"%s","ts":%d.%03d`, e.kind, at/1e3, at%1e3)
		switch last := len(e.fields) - 1; {
		case e.kind == "memory" && e.fields[last].key == "device":
			p.event("C", fmt.Sprint("GPU ", e.fields[last].value, " memory"), t.pid, 0, rest, e.fields[:last]...)
		case e.kind == "memory":
			p.event("C", e.name+" memory", t.pid, 0, rest, e.fields...)
		case e.duration < 0:
			p.event("i", e.name, t.pid, p.lane(t, trackName(e), 0, 0), append(rest, `,"s":"t"`...), e.fields...)
		case e.kind == "region": // they nest, and a child comes before its parent
			p.event("X", e.name, t.pid, p.lane(t, trackName(e), 0, 0), appendDuration(rest, e), e.fields...)
		default:
			p.event("X", e.name, t.pid, p.lane(t, trackName(e), e.time, e.time+e.duration), appendDuration(rest, e), e.fields...)
		}
	}
	if b.Exit != gpulog.Running {
		delete(p.processes, b.Process)
	}
}

func appendDuration(out []byte, e *entry) []byte {
	return fmt.Appendf(out, `,"dur":%d.%03d`, e.duration/1e3, e.duration%1e3)
}

func trackName(e *entry) string {
	switch {
	case e.kind == "region":
		return fmt.Sprint("regions, thread ", e.thread)
	case e.work == nil:
		return strings.TrimSuffix(e.kind, "s") + "s"
	case e.work.Kind == gpulog.ModeledTrace:
		return "QUDA (modeled)"
	case e.work.Kind == gpulog.Graph:
		return fmt.Sprintf("GPU %d stream %d graphs", e.work.Device, e.work.Stream)
	}
	return fmt.Sprintf("GPU %d stream %d", e.work.Device, e.work.Stream)
}

// lane returns the first of a track's rows that is free from start on.
func (p *perfetto) lane(t *timeline, name string, start, end int64) int {
	row := t.tracks[name]
	if row == nil {
		row = &track{}
		t.tracks[name] = row
	}
	i := slices.IndexFunc(row.ends, func(last int64) bool { return last <= start || end == 0 })
	if i < 0 && len(row.ids) == maxLanes {
		i = 0
	} else if i < 0 {
		p.count++
		i, row.ids, row.ends = len(row.ids), append(row.ids, p.count), append(row.ends, 0)
		p.event("M", "thread_name", t.pid, p.count, nil, field{"name", name})
	}
	row.ends[i] = max(row.ends[i], end)
	return row.ids[i]
}
