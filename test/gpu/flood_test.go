//go:build gpu

package gpu

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// floodChecker is a sink that checks every record of log.cu's kernel "flood".
type floodChecker struct {
	t       *testing.T
	read    uint64
	wrong   uint64
	dropped uint64
	bytes   uint64
}

func (c *floodChecker) Consume(b *gpulog.Batch) {
	const headBytes = 64
	for i := range b.Logs {
		log := &b.Logs[i]
		c.read += uint64(log.Len())
		c.bytes += headBytes + 8*uint64(len(log.Data))
		for record := range log.Len() {
			if !isRightFloodRecord(log, record) {
				c.wrong++
			}
		}
	}
	for _, loss := range b.Losses {
		c.dropped += loss.Records
		if loss.Reason != gpulog.RingFull {
			c.t.Errorf("lost %+v", loss)
		}
	}
}

// isRightFloodRecord checks a record's words: an id, a check that follows from it, and at one site a list of id%4
// copies of the check.
func isRightFloodRecord(log *gpulog.Log, record int) bool {
	const blockThreads = 173
	const listWord = 2 // its count, which its elements follow

	id := log.Column(0)[record]
	check := log.Column(1)[record]
	if check != id*0x9e3779b97f4a7c15 || uint32(id) != log.BlockX*blockThreads+log.ThreadIndex(record) {
		return false
	}
	if log.Words <= listWord {
		return true
	}

	copies := id % 4
	if log.Column(listWord)[record] != copies {
		return false
	}
	for i := range int(copies) {
		if log.Column(listWord + 1 + i)[record] != check {
			return false
		}
	}
	return true
}

// soak checks every value of a flood, and that each record was either read or counted as dropped.
func soak(t *testing.T, program, seconds string, env ...string) (dropped uint64) {
	dir := testkit.MemoryDir(t)
	folder := testkit.Must(gpulog.OpenFolder(dir, nil))(t)
	checker := &floodChecker{t: t}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := make(chan struct{})
	go func() {
		defer close(done)
		folder.Run(ctx, 10*time.Millisecond, checker)
	}()

	var written uint64
	scan(t, output(t, append(env, "GPULOG_DIR="+dir), program, "soak", seconds), &written)
	stop()
	<-done

	t.Logf("%d written, %d read in %d MiB, %d dropped", written, checker.read, checker.bytes/mib, checker.dropped)
	testkit.Equal(t, "read and dropped", checker.read+checker.dropped, written)
	testkit.Equal(t, "wrong records", checker.wrong, 0)
	return checker.dropped
}

func TestFlood(t *testing.T) {
	t.Parallel()
	seconds := "3"
	if *long {
		seconds = "120"
	}
	soak(t, built("log"), seconds)
}

func TestFloodOfASmallRing(t *testing.T) {
	t.Parallel()
	dropped := soak(t, builtIfCUDA12(t, "log-cuda12"), "1", "GPULOG_RING=16K")
	if dropped == 0 {
		t.Error("nothing was dropped, so the ring was never full")
	}
}

func TestWaitingLosesNothing(t *testing.T) {
	t.Parallel()
	dropped := soak(t, built("log"), "1", "GPULOG_RING=256K", "GPULOG_WHEN_FULL=wait")
	testkit.Equal(t, "dropped", dropped, 0)
}

// It runs alone, since its waiting kernel fills the GPU.
func TestFullRingWithNoReader(t *testing.T) {
	const chatter = 1 << 20
	const alarms = 256
	for _, mode := range []string{"drop", "wait"} {
		t.Run(mode, func(t *testing.T) {
			dir := testkit.MemoryDir(t)
			out := output(t, []string{"GPULOG_DIR=" + dir, "GPULOG_WHEN_FULL=" + mode}, built("log"), "full")
			testkit.Equal(t, "warnings", strings.Count(out, "no exporter reads this log"), 1)

			r := e2e.Read(t, logFile(t, dir))
			testkit.Equal(t, "errors", count(r.Messages())["alarm"], alarms)
			testkit.Equal(t, "read and dropped", r.Logged()+r.Lost(gpulog.RingFull), chatter+alarms)
		})
	}
}
