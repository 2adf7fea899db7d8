// Package demo plays recordings from a real GPU as if they were happening now, side by side and without end.
//
// Each recording is one job with its GPU's readings. A job that ends is run again, and one that hangs stays hung.
// test/gpu/demo has the programs, and makes the recordings.
package demo

import (
	"context"
	"embed"
	"io/fs"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

//go:embed recordings/*.gpulog.gz
var recordings embed.FS

// DeviceInterval is the time between the recorded readings of a GPU.
const DeviceInterval = time.Second

// tick is how late a batch may be delivered.
const tick = 50 * time.Millisecond

// Player knows how far each job has been played.
type Player struct {
	began time.Time
	jobs  []*job
}

// Start delivers at once what the jobs have done up to now, so that there is something to see.
func Start(sink gpulog.Sink) (*Player, error) {
	paths, err := fs.Glob(recordings, "recordings/*")
	if err != nil {
		return nil, err
	}

	p := &Player{began: time.Now()}
	for _, path := range paths {
		j, err := newJob(path, p.began.UnixNano())
		if err != nil {
			return nil, err
		}
		p.jobs = append(p.jobs, j)
	}
	return p, p.Advance(0, sink)
}

// Run delivers each batch when its time has come, until ctx ends.
func (p *Player) Run(ctx context.Context, sink gpulog.Sink) error {
	for played := tick; ctx.Err() == nil; played += tick {
		time.Sleep(played - time.Since(p.began))
		if err := p.Advance(played, sink); err != nil {
			return err
		}
	}
	return nil
}

// Advance delivers, without waiting, the batches that are due by some time after the start.
func (p *Player) Advance(sinceStart time.Duration, sink gpulog.Sink) error {
	until := p.began.Add(sinceStart).UnixNano()
	for _, j := range p.jobs {
		if err := j.playUntil(until, sink); err != nil {
			return err
		}
	}
	return nil
}
