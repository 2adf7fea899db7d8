// Package demo plays a recording from a real GPU as if it were happening now.
package demo

import (
	"bytes"
	"context"
	_ "embed"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// recording is made by test/gpu's TestRecordings.
//
//go:embed demo.gpulog.gz
var recording []byte

// longestPause cuts short the stretches in which the recorded programs were starting up.
const longestPause = 200 * time.Millisecond

// Play delivers the recording once, with its times moved to the present. If paced, it takes
// about as long as the recording did, or until ctx ends.
func Play(ctx context.Context, sink gpulog.Sink, paced bool) error {
	packed, err := gzip.NewReader(bytes.NewReader(recording))
	if err != nil {
		return err
	}
	var last, offset int64
	lap := "-" + strconv.FormatInt(time.Now().UnixNano(), 36)
	seen := map[*gpulog.Process]bool{}
	return gpulog.Read(packed, gpulog.SinkFunc(func(b *gpulog.Batch) {
		if !seen[b.Process] { // spans get their ids from the session, and each lap needs new ones
			seen[b.Process], b.Process.Facts = true, maps.Clone(b.Process.Facts)
			b.Process.Facts["session"] += lap
		}
		if busy := len(b.Work)+len(b.Logs) > 0; b.Time != 0 && busy {
			if paced && last != 0 && ctx.Err() == nil {
				time.Sleep(min(time.Duration(b.Time-last), longestPause))
			}
			last = b.Time
		}
		if offset == 0 && b.Time != 0 || paced && b.Time+offset > time.Now().UnixNano() {
			offset = time.Now().UnixNano() - b.Time
		}
		sink.Consume(shift(b, offset))
	}))
}

func shift(b *gpulog.Batch, offset int64) *gpulog.Batch {
	moved := *b
	moved.Work, moved.Regions, moved.Memory = slices.Clone(b.Work), slices.Clone(b.Regions), slices.Clone(b.Memory)
	moved.Logs, moved.Anchors = slices.Clone(b.Logs), slices.Clone(b.Anchors)
	move := func(times ...*int64) {
		for _, t := range times {
			if *t != 0 {
				*t += offset
			}
		}
	}
	move(&moved.Time, &moved.Since)
	for i := range moved.Work {
		move(&moved.Work[i].Start, &moved.Work[i].End)
	}
	for i := range moved.Regions {
		move(&moved.Regions[i].Start, &moved.Regions[i].End)
	}
	for i := range moved.Memory {
		move(&moved.Memory[i].Time)
	}
	for i := range moved.Logs {
		move(&moved.Logs[i].Time)
	}
	for i := range moved.Anchors {
		move(&moved.Anchors[i].Start, &moved.Anchors[i].End)
	}
	return &moved
}
