package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/flame"
	"github.com/gpuexporter/gpu-exporter/internal/output/pprof"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// profiles are a pipeline's outputs of time by stack.
type profiles struct {
	windows *pprof.Windows // gives each request the time that follows it; nil where input ends before the first
	whole   *pprof.Profile // has all of the input; nil where nothing needs that
}

func newProfiles(o Options, hasReport bool) profiles {
	var p profiles
	if !o.ServesTotals {
		p.windows = pprof.NewWindows()
	}
	if o.ServesTotals || hasReport {
		p.whole = pprof.New()
	}
	return p
}

func (p profiles) sinks() []gpulog.Sink {
	var sinks []gpulog.Sink
	if p.windows != nil {
		sinks = append(sinks, p.windows)
	}
	if p.whole != nil {
		sinks = append(sinks, p.whole)
	}
	return sinks
}

// profiler answers the requests for one format.
func (p profiles) profiler(encode pprof.Encoder) server.Profiler {
	if p.windows == nil {
		encoded := sync.OnceValue(func() []byte { return encode(p.whole) })
		return func(_ context.Context, _ time.Duration, deliver func([]byte)) { deliver(encoded()) }
	}
	return func(ctx context.Context, length time.Duration, deliver func([]byte)) {
		p.windows.Profile(ctx, length, encode, deliver)
	}
}

// encodeFlame is a pprof.Encoder for the page.
func encodeFlame(p *pprof.Profile) []byte {
	encoded, _ := json.Marshal(flame.NewGraph(p.Flame())) // it has only text and whole numbers
	return encoded
}

// finish answers the requests under way with what there is, and waits briefly for their clients.
func (p profiles) finish() {
	if p.windows == nil {
		return
	}
	var closing sync.WaitGroup
	closing.Go(p.windows.Close)
	select {
	case <-whenDone(&closing):
	case <-time.After(shutdownTime):
	}
}

// DumpProfile writes one profile of some files, unless they have nothing for it. It also returns a sentence for each
// file that gave no time, or no stacks.
func DumpProfile(w io.Writer, paths []string, o exporter.Options) (notes []string, err error) {
	profile := pprof.New()
	defer profile.Close()
	stage := analyse(o, profile)

	r := &files.Reader{}
	erase := showProgress(r, writesAtTheEnd)
	var errs []error
	for _, path := range paths {
		before := profile.Totals()
		readErr := r.Read(path, stage)
		errs = append(errs, readErr)
		if lack := lackOfFile(before, profile.Totals()); lack != "" && readErr == nil {
			notes = append(notes, fmt.Sprintf("%s: %s", text.Printable(path), lack))
		}
	}
	erase()

	if profile.Totals().All == 0 {
		return notes, errors.Join(append(errs, errors.New("there is no time to make a profile of"))...)
	}
	_, writeErr := w.Write(profile.Encode())
	return notes, errors.Join(append(errs, writeErr)...)
}

// lackOfFile takes a profile's totals before and after a file. It returns "" for one that lacks nothing.
func lackOfFile(before, after pprof.Totals) string {
	switch after.All - before.All {
	case 0:
		return "it has no measured time of a GPU"
	case after.Stackless - before.Stackless:
		return "it has no stacks, so its time is by kernel alone; PyTorch's profiler needs with_stack=True"
	default:
		return ""
	}
}
