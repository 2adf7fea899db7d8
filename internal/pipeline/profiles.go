package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/pprof"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// profiles is a pipeline's output of profiles.
type profiles struct {
	sink  gpulog.Sink
	serve server.Profiler
	close func() // returns when the requests under way have been answered
}

// liveProfiles gives each request the time that follows it.
func liveProfiles() profiles {
	windows := pprof.NewWindows()
	return profiles{sink: windows, serve: windows.Profile, close: windows.Close}
}

// wholeProfiles gives each request all of the input, which must have ended before the first.
func wholeProfiles() profiles {
	whole := pprof.New()
	encode := sync.OnceValue(whole.Encode)
	serve := func(_ context.Context, _ time.Duration, deliver func([]byte)) { deliver(encode()) }
	return profiles{sink: whole, serve: serve, close: func() {}}
}

// finish answers the requests under way with what there is, and waits briefly for their clients.
func (p profiles) finish() {
	var closing sync.WaitGroup
	closing.Go(p.close)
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
